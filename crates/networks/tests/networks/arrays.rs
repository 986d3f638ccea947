//! NumPy's files.

use cyclotome_networks::{Array, Error};

use crate::assert_fails;

fn read(dtype: &str, is_fortran: bool, shape: &str, data: &[u8]) -> Result<Array, Error> {
    let order = if is_fortran { "True" } else { "False" };
    let header = format!("{{'descr': '{dtype}', 'fortran_order': {order}, 'shape': {shape}, }}\n");
    Array::read_npy(
        &[b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data]
            .concat()[..],
    )
}

#[test]
fn every_ordinary_dtype_is_read_in_both_orders_of_bytes() {
    let cases: [(&str, &[u8], f32); 12] = [
        ("f2", &0xc100u16.to_le_bytes(), -2.5),
        ("f4", &(-2.5f32).to_le_bytes(), -2.5),
        ("f8", &(-2.5f64).to_le_bytes(), -2.5),
        ("b1", &[1], 1.0),
        ("u1", &[255], 255.0),
        ("u2", &65000u16.to_le_bytes(), 65000.0),
        ("u4", &70000u32.to_le_bytes(), 70000.0),
        ("u8", &70000u64.to_le_bytes(), 70000.0),
        ("i1", &[254], -2.0),
        ("i2", &(-300i16).to_le_bytes(), -300.0),
        ("i4", &(-300i32).to_le_bytes(), -300.0),
        ("i8", &(-300i64).to_le_bytes(), -300.0),
    ];
    for (dtype, bytes, value) in cases {
        for (mark, bytes) in [('<', bytes.to_vec()), ('>', bytes.iter().rev().copied().collect())] {
            assert_eq!(
                read(&format!("{mark}{dtype}"), false, "(1,)", &bytes).unwrap().values(),
                [value]
            );
        }
    }
}

#[test]
fn fortran_order_becomes_row_major() {
    let array = read("|u1", true, "(2, 3, 2)", &[0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11]).unwrap();
    assert!(array.values().iter().copied().eq((0..12u8).map(f32::from)));
    let mut file = Vec::new();
    array.write_npy(&mut file).unwrap();
    assert_eq!(Array::read_npy(&file[..]).unwrap(), array);
}

#[test]
fn a_wrong_shape_names_both_shapes() {
    let inputs =
        |shape, wanted: &[usize]| read("|u1", false, shape, &[0; 24]).unwrap().into_inputs(wanted);
    for shape in ["(2, 1, 3, 4)", "(2, 3, 4)", "(2, 3, 4, 1)", "(3, 4)"] {
        assert!(inputs(shape, &[1, 3, 4]).is_ok());
    }
    let cause = "the data have the shape [1, 2, 4, 3], and the model takes any number of inputs of the shape [3, 2, 4]";
    assert_fails(inputs("(1, 2, 4, 3)", &[3, 2, 4]), cause);
    assert_fails(inputs("(24,)", &[12]), "[24]");
}

#[test]
fn what_is_no_array_of_real_numbers_is_refused() {
    assert_fails(read("<c8", false, "(1,)", &[0; 8]), "its dtype is '<c8'");
    assert_fails(read("<U1", false, "(1,)", &[0; 4]), "its dtype is '<U1'");
    assert_fails(read("|O", false, "(1,)", &[0; 8]), "no NumPy array");
    assert_fails(read("<f4", false, "(1000000000000,)", &[0; 8]), "it ends before");
    assert_fails(read("<f4", true, "(4294967296, 4294967296)", &[0; 8]), "no NumPy array");
    assert_fails(
        read(&format!("', 'a': {}", "[".repeat(60)), false, "(1,)", &[0; 8]),
        "its dtype is a record",
    );
    assert_fails(Array::read_npy(&b"1,2,3\n4,5,6\n"[..]), "no NumPy array");
}
