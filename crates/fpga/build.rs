//! With the feature `sim`, turns the kernel into C++ and compiles it.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "sim")]
    // Clippy links nothing.
    if !cfg!(clippy) {
        simulator::build();
    }
}

#[cfg(feature = "sim")]
mod simulator {
    use std::path::{Path, PathBuf};
    use std::process::Command;
    use std::{env, fs};

    pub fn build() {
        println!("cargo::rerun-if-changed=rtl\ncargo::rerun-if-changed=sim");
        println!("cargo::rerun-if-env-changed=VERILATOR");
        let model = PathBuf::from(env::var_os("OUT_DIR").unwrap()).join("model");
        if model.exists() {
            fs::remove_dir_all(&model).unwrap();
        }
        // Each register starts with a random value, so that a missing reset shows.
        let options =
            ["--cc", "--x-initial", "unique", "-fno-gate", "-fno-dfg", "-f", "sim/sources.f"];
        verilator(Command::new(program()).args(options).arg("--Mdir").arg(&model));

        let root = verilator(Command::new(program()).args(["--getenv", "VERILATOR_ROOT"]));
        let runtime = Path::new(root.trim()).join("include");
        let generated = fs::read_dir(&model).unwrap().map(|entry| entry.unwrap().path());
        cc::Build::new()
            .cpp(true)
            .std("c++17")
            .opt_level(1)
            .debug(false)
            .warnings(false)
            .includes([&model, &runtime, &runtime.join("vltstd")])
            .files(generated.filter(|path| path.extension().is_some_and(|it| it == "cpp")))
            .files(["verilated.cpp", "verilated_threads.cpp"].map(|name| runtime.join(name)))
            .file("sim/pins.cpp")
            .compile("cyclotome_fpga_model");
    }

    fn program() -> PathBuf {
        env::var_os("VERILATOR").unwrap_or("verilator".into()).into()
    }

    fn verilator(command: &mut Command) -> String {
        let output = command.output().unwrap_or_else(|error| {
            panic!(
                "the simulator needs Verilator 5, on PATH or named in VERILATOR, and `{}` does not \
                 start: {error}",
                program().display()
            )
        });
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into_owned()
    }
}
