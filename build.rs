//! Compiles `kernels/` with nvcc, if there is one, and as host code for the emulator.

#[path = "build/header.rs"]
mod header;

use std::collections::BTreeSet;
use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// The oldest architecture that every toolkit from 12.0 to 13.x compiles for.
const OLDEST_ARCH: u32 = 75;
/// The first whose launches overlap, and whose blocks form clusters.
const OVERLAPPING_ARCH: u32 = 90;

fn main() {
    if cfg!(feature = "cuda")
        && let Err(error) = build()
    {
        eprintln!("error: {error}");
        std::process::exit(1);
    }
}

fn build() -> Result<()> {
    println!("cargo::rerun-if-changed=kernels");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("args.h"), header::source())?;
    let families = kernel_families()?;

    let required = setting("CYCLOTOME_REQUIRE_CUDA").is_some_and(|value| value != "0");
    let toolkit = match find_toolkit() {
        Ok(toolkit) => Some(toolkit),
        Err(reason) if required => {
            return Err(format!("CYCLOTOME_REQUIRE_CUDA is set, and {reason}").into());
        }
        Err(_) => None,
    };
    let mut images = String::new();
    if let Some(toolkit) = &toolkit {
        compile_all(toolkit, &families, &out)?;
        for family in &families {
            let path = output(&out, family, "fatbin");
            write!(images, "({family:?}, &Aligned(*include_bytes!({path:?}))),")?;
        }
    }
    let version = toolkit.map_or(0, |toolkit| toolkit.version);
    let source = format!(
        "const TOOLKIT_VERSION: u32 = {version};\n\
         static IMAGES: &[(&str, &Aligned<[u8]>)] = &[{images}];\n"
    );
    fs::write(out.join("images.rs"), source)?;

    #[cfg(feature = "emulator")]
    // Clippy links nothing.
    if !cfg!(clippy) {
        compile_emulator(&families, &out)?;
    }
    Ok(())
}

fn setting(name: &str) -> Option<String> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// Each `.cu` file is one module, loaded when its first kernel runs.
fn kernel_families() -> Result<Vec<String>> {
    let mut families = Vec::new();
    for folder in ["ntt_plan", "ops"] {
        for entry in fs::read_dir(format!("kernels/{folder}"))? {
            let name = entry?.file_name();
            let stem = name.to_str().and_then(|name| name.strip_suffix(".cu"));
            families.extend(stem.map(|stem| format!("{folder}/{stem}")));
        }
    }
    families.sort();
    Ok(families)
}

/// The file in `out` that is made from a family, such as `ops-tiles.fatbin` from `ops/tiles`.
fn output(out: &Path, family: &str, extension: &str) -> PathBuf {
    out.join(family.replace('/', "-")).with_extension(extension)
}

struct Toolkit {
    nvcc: PathBuf,
    /// 1000 * major + 10 * minor, as the driver counts.
    version: u32,
}

fn find_toolkit() -> Result<Toolkit> {
    let candidates = match setting("NVCC") {
        Some(nvcc) => vec![PathBuf::from(nvcc)],
        None => {
            let homes = ["CUDA_HOME", "CUDA_PATH"].into_iter().filter_map(setting);
            let usual = ["nvcc", "/usr/local/cuda/bin/nvcc"].map(PathBuf::from);
            homes.map(|home| Path::new(&home).join("bin/nvcc")).chain(usual).collect()
        }
    };
    let toolkit = candidates.iter().find_map(|nvcc| {
        let version = toolkit_version(nvcc).filter(|&version| version >= 12_000)?;
        Some(Toolkit { nvcc: nvcc.clone(), version })
    });
    toolkit.ok_or_else(|| {
        // So that a toolkit put on the path is noticed by the next build.
        setting("PATH");
        format!("none of {candidates:?} is an nvcc of CUDA 12.0 or later").into()
    })
}

fn toolkit_version(nvcc: &Path) -> Option<u32> {
    let banner =
        String::from_utf8(Command::new(nvcc).arg("--version").output().ok()?.stdout).ok()?;
    let (major, minor) = banner.split_once("release ")?.1.split_once(',')?.0.split_once('.')?;
    Some(1000 * major.parse::<u32>().ok()? + 10 * minor.parse::<u32>().ok()?)
}

fn archs() -> Result<Vec<u32>> {
    let mut archs = Vec::new();
    for arch in setting("CYCLOTOME_CUDA_ARCHS").unwrap_or_default().split([',', ';', ' ']) {
        match arch.trim_start_matches("sm_").replace('.', "").parse::<u32>() {
            Ok(arch) => archs.push(arch),
            Err(_) if arch.is_empty() => {}
            Err(_) => return Err(format!("CYCLOTOME_CUDA_ARCHS has `{arch}`; write 80,90").into()),
        }
    }
    Ok(archs)
}

fn newest_ptx(archs: &[u32]) -> u32 {
    let are_all_older = archs.iter().max().is_some_and(|&newest| newest < OVERLAPPING_ARCH);
    if are_all_older { OLDEST_ARCH } else { OVERLAPPING_ARCH }
}

/// PTX for the oldest cards, and for the newest unless only older ones are named. Machine code for
/// those that are named.
fn targets() -> Result<Vec<String>> {
    let archs = archs()?;
    let ptx = BTreeSet::from([OLDEST_ARCH, newest_ptx(&archs)]).into_iter();
    let ptx = ptx.map(|arch| format!("-gencode=arch=compute_{arch},code=compute_{arch}"));
    let machine = archs.iter().map(|arch| format!("-gencode=arch=compute_{arch},code=sm_{arch}"));
    Ok(ptx.chain(machine).collect())
}

fn compile_all(toolkit: &Toolkit, families: &[String], out: &Path) -> Result<()> {
    let targets = targets()?;
    let compile = |family: &String| -> Result<()> {
        let output = Command::new(&toolkit.nvcc)
            .args(["-fatbin", "-std=c++17", "-Xfatbin=-compress-all", "-Ikernels", "-I"])
            .arg(out)
            .args(&targets)
            .arg(format!("kernels/{family}.cu"))
            .arg("-o")
            .arg(output(out, family, "fatbin"))
            .output()?;
        let log = String::from_utf8_lossy(&output.stderr);
        if !output.status.success() {
            return Err(format!("nvcc failed on kernels/{family}.cu:\n{log}").into());
        }
        log.lines().for_each(|line| println!("cargo::warning={line}"));
        Ok(())
    };
    let jobs = env::var("NUM_JOBS")?.parse::<usize>()?.clamp(1, families.len());
    std::thread::scope(|scope| {
        let share = |job| families.iter().skip(job).step_by(jobs).try_for_each(compile);
        let workers: Vec<_> = (0..jobs).map(|job| scope.spawn(move || share(job))).collect();
        workers
            .into_iter()
            .try_for_each(|worker| worker.join().map_err(|_| "nvcc's thread died")?)
    })
}

#[cfg(feature = "emulator")]
fn compile_emulator(families: &[String], out: &Path) -> Result<()> {
    let mut build = cc::Build::new();
    build.cpp(true).std("c++17").opt_level(2).debug(false).flag("-ffp-contract=off");
    #[cfg(target_arch = "x86_64")]
    if env::var("HOST")? == env::var("TARGET")?
        && is_x86_feature_detected!("fma")
        && is_x86_feature_detected!("avx2")
    {
        build.flag("-mfma").flag("-mavx2");
    }
    build.include("kernels").include(out);
    build.files(["scheduler", "matrices"].map(|name| format!("kernels/emulator/{name}.cpp")));
    for family in families {
        let unit = output(out, family, "cpp");
        fs::write(&unit, format!("#include \"{family}.cu\"\n"))?;
        build.file(unit);
    }
    // Kernels only register themselves, so the linker would otherwise drop them.
    Ok(build.link_lib_modifier("+whole-archive").try_compile("cyclotome_emulator")?)
}
