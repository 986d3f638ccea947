super::declare::errors! {
/// Why an FPGA did not open, or refused a job. The CPU still works.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum FpgaError {
    /// From opening `fpga:N` or `fpga:sim`.
    #[error("this build has no device {name}; build with the Cargo feature `{feature}`")]
    FeatureMissing {
        /// The name of the device.
        name: String,
        /// `fpga`, or `fpga-sim`, which needs Verilator.
        feature: &'static str,
    },
    /// From opening a card.
    #[error(
        "no usable Xilinx Runtime ({reason}); install XRT, and set XILINX_XRT to the folder that \
         has lib/libxrt_core.so.2, as its setup.sh does"
    )]
    RuntimeMissing {
        /// What was not found.
        reason: String,
    },
    /// From opening a card. docs/fpga.md shows how to build the bitstream.
    #[error(
        "no usable bitstream ({reason}); build one for this card with crates/fpga/vitis/build, and \
         set CYCLOTOME_XCLBIN to its path"
    )]
    BitstreamMissing {
        /// Why the file was not found, did not load, or is not this version's kernel.
        reason: String,
    },
    /// From opening `fpga:N`.
    #[error("XRT cannot open card {index}; `xbutil examine` or `xrt-smi examine` lists the cards")]
    NoSuchCard {
        /// The N asked for, from 0.
        index: u32,
    },
    /// From making a `Context`.
    #[error("{device} runs only standalone transforms; use cpu or cuda for the schemes")]
    TransformsOnly {
        /// The name of the device.
        device: String,
    },
    /// From building a plan. The CPU takes every plan.
    #[error("an FPGA takes {takes}, not {given}")]
    UnsupportedPlan {
        /// The fields, lengths or strategy that the kernel has.
        takes: String,
        /// What the plan asks for.
        given: String,
    },
}
}
