//! The XRT transport, without a card.

mod installed;
#[cfg(feature = "sim")]
mod simulated;

use cyclotome_core::FpgaError;

use super::*;
use crate::registers::FIRST_ARGUMENT;

const KERNEL_XML: &str = include_str!("../../../vitis/kernel.xml");

#[test]
fn a_missing_runtime_is_an_error_that_names_the_file_and_the_fix() {
    let root = tempfile::tempdir().unwrap();
    let refusal = |root: Option<&Path>| {
        let error = Api::load(root.map(Into::into)).err().unwrap();
        assert!(matches!(error, Error::Fpga(FpgaError::RuntimeMissing { .. })));
        assert!(error.to_string().contains("set XILINX_XRT"));
        error.to_string()
    };
    assert!(refusal(None).contains("XILINX_XRT is not set"));
    assert!(refusal(Some(root.path())).contains(&format!("no {}/lib", root.path().display())));
    fs::create_dir(root.path().join("lib")).unwrap();
    fs::write(root.path().join("lib/libxrt_core.so.2"), "").unwrap();
    assert!(refusal(Some(root.path())).contains("libxrt_coreutil.so.2"));
}

#[test]
fn a_file_that_is_no_bitstream_never_reaches_xrt() {
    let folder = tempfile::tempdir().unwrap();
    let file = |name: &str, bytes: &[u8]| {
        fs::write(folder.path().join(name), bytes).unwrap();
        folder.path().join(name)
    };
    let header = |length: u64| [&MAGIC[..], &[0; 296], &length.to_le_bytes(), &[0; 688]].concat();
    checked_path(&file("whole", &header(1000))).unwrap();
    for (path, cause) in [
        (folder.path().join("absent"), "os error 2"),
        (folder.path().into(), "os error"),
        (file("empty", b""), "not an xclbin"),
        (file("kernel.xo", &[b'P'; 1000]), "not an xclbin"),
        (file("cut", &header(1001)), "cut short"),
    ] {
        let message = checked_path(&path).unwrap_err().to_string();
        assert!(message.contains(cause) && message.contains("CYCLOTOME_XCLBIN"), "{message}");
    }
}

#[test]
fn kernel_xml_has_the_arguments_and_ports_of_the_rtl() {
    let arguments: Vec<_> = KERNEL_XML.lines().filter(|it| it.contains("<arg ")).collect();
    assert_eq!(arguments.len(), SCALARS + 2 * PORTS);
    for (index, line) in arguments.into_iter().enumerate() {
        let (port, qualifier) = match index.checked_sub(SCALARS) {
            Some(pointer) => (format!("m{}_axi", pointer % PORTS), 1),
            None => ("s_axi_control".into(), 0),
        };
        let offset = FIRST_ARGUMENT as usize + 8 * index;
        let place = format!(r#"id="{index}" offset="{offset:#x}" port="{port}""#);
        assert!(line.contains(&format!(r#"{place} addressQualifier="{qualifier}""#)), "{line}");
        assert!(line.contains(r#" size="0x8""#), "{line}");
        assert!(include_str!("../../../rtl/cyclotome_ntt.v").contains(&format!("{port}_awaddr")));
    }
}
