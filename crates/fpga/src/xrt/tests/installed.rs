//! Real XRT, whose `noop` driver keeps buffers on the host and ends every run at once.

use std::process::Command;

use super::*;

/// The kernel's description under this name, as the Vitis linker would embed it.
fn bitstream(folder: &Path, name: &str) -> PathBuf {
    let kernel =
        &KERNEL_XML[KERNEL_XML.find("<kernel").unwrap()..KERNEL_XML.find("</kernel>").unwrap()];
    let lists = ["<args>", "</args>", "<ports>", "</ports>"];
    let kernel = lists.iter().fold(kernel.to_owned(), |text, tag| text.replace(tag, ""));
    let metadata = format!(
        r#"<project name="p"><platform><device name="d"><core name="c">{kernel}
        <instance name="ntt"><addrRemap base="0x1400000" range="0x1000" port="s_axi_control"/>
        </instance></kernel></core></device></platform></project>"#
    );
    let [text, wrap, path] = ["metadata", "wrap", name].map(|it| folder.join(it));
    fs::write(&text, metadata.replace("cyclotome_ntt", name)).unwrap();

    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/empty_bitstream.cpp");
    let succeeds = |command: &mut Command| assert!(command.status().unwrap().success());
    succeeds(
        Command::new("c++").args(["-std=c++17", "-I/usr/include/xrt", source, "-o"]).arg(&wrap),
    );
    let (input, output) = (fs::File::open(text).unwrap(), fs::File::create(&path).unwrap());
    succeeds(Command::new(wrap).args([name, &SCALARS.to_string()]).stdin(input).stdout(output));
    path
}

fn start(index: u32, bitstream: &Path) -> Result<Xrt> {
    Xrt::start(Api::load(env::var_os("XILINX_XRT").map(Into::into))?, index, bitstream)
}

#[test]
#[ignore = "needs Debian's libxrt-dev, XILINX_XRT and XCL_EMULATION_MODE=noop"]
fn real_xrt_takes_every_call() {
    let folder = tempfile::tempdir().unwrap();
    let error = start(0, &bitstream(folder.path(), "other")).err().unwrap();
    assert!(error.to_string().contains("has no kernel cyclotome_ntt"), "{error}");

    let mut xrt = start(0, &bitstream(folder.path(), "cyclotome_ntt")).unwrap();
    let blocks = [0; 2].map(|_| std::array::from_fn(|port| xrt.allocate(port, 256).unwrap()));
    for (word, &block) in (0..).zip(blocks.as_flattened()) {
        xrt.host_copy(block).fill(word);
        xrt.copy(block, Towards::Card).unwrap();
    }
    xrt.run([u64::MAX; SCALARS], blocks).unwrap();
    xrt.run([0; SCALARS], blocks).unwrap();
    for (word, &block) in (0..).zip(blocks.as_flattened()) {
        xrt.copy(block, Towards::Host).unwrap();
        assert_eq!(xrt.host_copy(block), [word; 256]);
        xrt.free(block);
    }
    // This driver has no registers.
    let error = crate::backend::device("fpga:0".into(), Box::new(xrt)).unwrap_err();
    assert!(matches!(error, Error::DeviceFailure { call: "xrtKernelReadRegister", .. }), "{error}");
}

#[test]
#[ignore = "needs Debian's libxrt-dev and XILINX_XRT"]
fn real_xrt_reports_an_absent_card() {
    let folder = tempfile::tempdir().unwrap();
    let error = start(99, &bitstream(folder.path(), "cyclotome_ntt")).err().unwrap();
    assert!(matches!(error, Error::Fpga(FpgaError::NoSuchCard { index: 99, .. })), "{error}");
}
