//! Our declarations against NVIDIA's `cuda.h`. `.ci/driver-checks` runs these.

use std::io::Write;
use std::mem::offset_of;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, fs};

use super::mock::Mock;
use crate::Error;
use crate::cuda::driver::nvidia::{check, sys};

/// With that definition, a name in the header is the symbol of that name, and no alias of a newer.
const PRELUDE: &str = "
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>
#include <cstddef>
#include <type_traits>
using c_char = char;
using c_int = int;
using c_uchar = unsigned char;
using c_uint = unsigned;
using c_ulonglong = unsigned long long;
using c_void = void;
using f32 = float;
using usize = size_t;
using std::is_same_v;
";

fn include_folders() -> Vec<PathBuf> {
    let folders = env::var_os("CYCLOTOME_CUDA_HEADERS").expect("name the folders of cuda.h");
    env::split_paths(&folders).collect()
}

fn in_cpp(rust: &str) -> String {
    let array = || rust.strip_prefix('[')?.strip_suffix(']')?.split_once("; ");
    match (rust.strip_prefix("*mut "), rust.strip_prefix("*const "), array()) {
        (Some(target), ..) => format!("{}*", in_cpp(target)),
        (_, Some(target), _) => format!("{} const*", in_cpp(target)),
        (.., Some((item, len))) => format!("{item}[{len}]"),
        _ => rust.into(),
    }
}

/// A C++ program that compiles only if the header agrees with `sys`.
fn assertions() -> String {
    let mut source = String::from(PRELUDE);
    let mut assert = |since: u32, claim: String| {
        source += &format!("#if CUDA_VERSION >= {since}\nstatic_assert({claim});\n#endif\n");
    };
    for (name, opaque) in sys::HANDLES {
        assert(0, format!("is_same_v<{name}, {opaque}*>"));
    }
    for (name, size) in sys::INTEGERS {
        assert(0, format!("sizeof({name}) == {size} && {name}(1) == 1"));
    }
    for &(name, value, since) in sys::CONSTANTS {
        assert(since, format!("{name} == {value}"));
    }
    for &(name, layout, fields, since) in sys::STRUCTS {
        let (size, alignment) = (layout.size(), layout.align());
        assert(since, format!("sizeof({name}) == {size} && alignof({name}) == {alignment}"));
        for (field, rust, offset) in fields {
            let field = field.trim_start_matches("r#");
            assert(since, format!("offsetof({name}, {field}) == {offset}"));
            assert(since, format!("is_same_v<decltype({name}::{field}), {}>", in_cpp(rust)));
        }
    }
    let (union, member) = ("CUlaunchAttributeValue", "programmaticStreamSerializationAllowed");
    let offset = offset_of!(sys::CUlaunchAttributeValue, programmaticStreamSerializationAllowed);
    assert(0, format!("offsetof({union}, {member}) == {offset}"));
    assert(0, format!("is_same_v<decltype({union}::{member}), int>"));
    for &(name, arguments, since) in sys::FUNCTIONS {
        let arguments = Vec::from_iter(arguments.iter().map(|rust| in_cpp(rust))).join(", ");
        assert(since, format!("is_same_v<decltype({name}), CUresult({arguments})>"));
    }
    for (name, ..) in sys::FUNCTIONS {
        source += &format!("#ifdef {name}\n#error {name} is an alias\n#endif\n");
    }
    source
}

#[test]
#[ignore = "needs CYCLOTOME_CUDA_HEADERS"]
fn the_declarations_are_those_of_the_header() {
    for folder in include_folders() {
        let mut compiler = Command::new("c++");
        compiler.args(["-std=c++17", "-fsyntax-only", "-xc++", "-", "-I"]).arg(&folder);
        let mut compiler = compiler.stdin(Stdio::piped()).spawn().unwrap();
        compiler.stdin.take().unwrap().write_all(assertions().as_bytes()).unwrap();
        assert!(compiler.wait().unwrap().success(), "{}", folder.display());
    }
}

#[test]
#[ignore = "needs CYCLOTOME_CUDA_HEADERS"]
fn every_status_that_the_header_calls_lasting_loses_the_device() {
    let _driver = Mock::install();
    for folder in include_folders() {
        let header = fs::read_to_string(folder.join("cuda.h")).unwrap();
        let statuses = header.split_once("enum cudaError_enum").unwrap().1;
        let mut lasting = Vec::new();
        for entry in statuses.split_once("CUresult;").unwrap().0.split("/**").skip(1) {
            let (comment, declaration) = entry.split_once("*/").unwrap();
            let text =
                Vec::from_iter(comment.replace('*', "").split_whitespace().map(String::from));
            let text = text.join(" ");
            if text.contains("must be terminated") || text.contains("cannot be used anymore") {
                let value = declaration.split(['=', ',', '}']).nth(1).unwrap();
                lasting.push(value.trim().parse().unwrap());
            }
        }
        assert!(lasting.contains(&710) && lasting.contains(&810), "{lasting:?}");
        for status in lasting {
            assert!(matches!(check("cuCall", status), Err(Error::DeviceLost { .. })), "{status}");
        }
    }
}
