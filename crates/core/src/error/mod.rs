//! Every way an operation can fail. No error holds a secret or a plaintext value.

mod blocks;
pub(crate) mod bounded;
pub(crate) mod choices;
mod declare;
mod fingerprint;
pub(crate) mod format;
mod fpga;
mod kinds;
mod ntt;
mod params;
mod parties;
mod values;

pub use self::blocks::BlockError;
pub(crate) use self::blocks::require;
pub(crate) use self::declare::During;
pub use self::fingerprint::Fingerprint;
pub use self::format::FormatError;
pub use self::fpga::FpgaError;
pub use self::kinds::{ObjectKind, SchemeKind};
pub use self::ntt::NttError;
pub use self::params::{Demand, ParamsError};
pub use self::parties::PartyError;
pub use self::values::ValueError;

/// What `literal!` builds errors from.
pub mod twins {
    pub use crate::error::blocks::twin::BlockError;
    pub use crate::error::format::twin::FormatError;
    pub use crate::error::fpga::twin::FpgaError;
    pub use crate::error::ntt::twin::NttError;
    pub use crate::error::params::twin::ParamsError;
    pub use crate::error::parties::twin::PartyError;
    pub use crate::error::twin::Error;
    pub use crate::error::values::twin::ValueError;
}

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

declare::errors! {
/// Why an operation failed. Its operands are untouched and stay usable.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    /// From building, choosing or loading parameters.
    #[error("invalid parameters: {0}")]
    Params(#[from] ParamsError),
    /// From the [`ntt`](crate::ntt) module.
    #[error(transparent)]
    Ntt(#[from] NttError),
    /// From opening an FPGA, or from giving it a job that it cannot do.
    #[error(transparent)]
    Fpga(#[from] FpgaError),
    /// From a sum over slots, a matrix, a polynomial or another building block.
    #[error(transparent)]
    Block(#[from] BlockError),
    /// From encoding, decrypting or decoding what would not be right.
    #[error(transparent)]
    Value(#[from] ValueError),
    /// From a step of several parties that share a secret.
    #[error(transparent)]
    Party(#[from] PartyError),
    /// From saving or loading in [Cyclotome's format](crate::wire).
    #[error(transparent)]
    Format(#[from] FormatError),
    /// Ciphertexts or keys of two secrets were combined, which would decrypt to garbage.
    #[error(
        "{call}an object of the secret key {given} has met one of the key {expected}; use one \
         secret for all keys and ciphertexts"
    )]
    KeyMismatch {
        /// The fingerprint of the keys in use, or of the first operand.
        expected: Fingerprint,
        /// The fingerprint of the object that differs.
        given: Fingerprint,
    } in call,
    /// By the estimate, which needs no key. See
    /// [`Evaluator::ignore_noise`](crate::Evaluator::ignore_noise).
    #[error(
        "{operation} would exhaust the noise budget, so its result might decrypt to garbage; use \
         parameters with more depth, or opt out with `ignore_noise`"
    )]
    NoiseExhausted {
        /// The evaluator's call that was refused.
        operation: &'static str,
    },
    /// From `rerandomize_with_flooding`. Asking for fewer bits also helps.
    #[error(
        "flooding needs a noise budget of {needed} bits, and {left} are left; flood before \
         `compact`, or use parameters with more headroom"
    )]
    NoRoomToFlood {
        /// The bits asked for, plus log2 n and a margin.
        needed: u64,
        /// The estimated budget, in bits.
        left: u64,
    },
    /// From `rerandomize_with_flooding` or `bootstrap`, on a ciphertext from SEAL, from words or from
    /// `ignore_noise`.
    #[error("the noise is unknown, and a flood or a bootstrap has to be sized for it; state it with `{statement}`")]
    UnknownNoise {
        /// The method of the ciphertext that states it.
        statement: &'static str,
    },
    /// A list, or an iterator that may never end, was too long.
    #[error("one call takes at most {most} {what}; split the work")]
    TooManyItems {
        /// What the list holds, such as rotations.
        what: &'static str,
        /// The longest list that the call takes.
        most: usize,
    },
    /// From [`Evaluator::call`](crate::Evaluator::call). The call's signature tells what it takes.
    #[error("{operation} takes {expected}")]
    WrongOperands {
        /// The name of the call.
        operation: &'static str,
        /// Its operands, in words.
        expected: &'static str,
    },
    /// Objects combine only under equal [`Params`](crate::Params), and none converts to others.
    #[error("the operands belong to different parameters; make them all under one set")]
    ParamsMismatch,
    /// A device and its clones count as one; the same hardware opened twice may count as two.
    #[error("an operand lives on another device; move it with `to_context`, or upload it there")]
    DeviceMismatch,
    /// From a call with two operands, which pairs their items.
    #[error(
        "{call}batches of {left} and {right} do not match: they must be equal, or one must be 1"
    )]
    BatchMismatch {
        /// The items of the first operand.
        left: usize,
        /// The items of the second.
        right: usize,
    } in call,
    /// From `item` or `items` of a ciphertext or a plaintext.
    #[error("item {index} is outside a batch of {len}")]
    ItemOutOfRange {
        /// The position asked for, from 0.
        index: usize,
        /// The batch's `batch_len`.
        len: usize,
    },
    /// From `stack`, whose parts must be alike, and at least one.
    #[error("cannot stack {reason}")]
    CannotStack {
        /// What is wrong with the parts.
        reason: &'static str,
    },
    /// From a [`strict`](crate::Evaluator::strict) evaluator; any other aligns levels itself.
    #[error("{call}operands are at levels {left} and {right}; switch the higher one down")]
    LevelMismatch {
        /// The level of the first operand.
        left: usize,
        /// The level of the second.
        right: usize,
    } in call,
    /// From a call that names a level. A ciphertext can only go down.
    #[error("{call}level {level} is out of reach: the choice is {lowest} to {highest}")]
    InvalidLevel {
        /// The level asked for.
        level: usize,
        /// The parameters' `lowest_level`.
        lowest: usize,
        /// The ciphertext's own level, or the top one for a new object.
        highest: usize,
    } in call,
    /// From `mod_switch_to_next`, or from a CKKS call that rescales, as products do.
    #[error(
        "the ciphertext is at the lowest level, with no prime left to drop for a rescale or a \
         switch; use more primes, or in CKKS bootstrap"
    )]
    LowestLevel,
    /// Mostly after products that were not relinearized: relinearize earlier.
    #[error(
        "{operation} takes ciphertexts of {} polynomials, and this has {size}{}",
        if *max == 2 { "2".into() } else { format!("2 to {max}") },
        if size > max { "; relinearize first" } else { "" }
    )]
    CiphertextSize {
        /// The call or step that refused it.
        operation: &'static str,
        /// The polynomials in each item.
        size: usize,
        /// The most that this operation takes.
        max: usize,
    },
    /// From a CKKS sum. Matching scales can take a level, and a strict evaluator does not try.
    #[error(
        "{call}scales {left} and {right} differ, and no step at hand can match them; keep a level \
         for that, or encode at the other scale"
    )]
    ScaleMismatch {
        /// The scale of the first operand.
        left: f64,
        /// The scale of the second.
        right: f64,
    } in call,
    /// From a CKKS call that names a scale, or from loading one.
    #[error("a scale is a positive number, not {scale}")]
    InvalidScale {
        /// As given, not its logarithm.
        scale: f64,
    },
    /// From CKKS encoding, loading or products: the modulus would have no room for values.
    #[error(
        "{call}a scale of 2^{:.1} is too large for level {level}, whose modulus has {modulus_bits} bits; \
         rescale earlier, or use a smaller scale or more primes",
        scale.log2()
    )]
    ScaleTooLarge {
        /// The scale of the result, not its logarithm.
        scale: f64,
        /// The level of the result.
        level: usize,
        /// The size of the product of that level's primes.
        modulus_bits: u32,
    } in call,
    /// From `rescale`, or from a CKKS product of operands with small scales.
    #[error(
        "{call}rescaling would leave a scale of 2^{:.1}, at which noise covers the values; rescale only \
         after a product",
        scale.log2()
    )]
    ScaleTooSmall {
        /// The scale of the result, not its logarithm.
        scale: f64,
    } in call,
    /// From importing or loading a BGV ciphertext. A fresh one has the factor 1.
    #[error("{factor} is no correction factor: it must be below {modulus} and coprime to it")]
    InvalidCorrectionFactor {
        /// As given.
        factor: u64,
        /// The plain modulus t.
        modulus: u64,
    },

    /// From encoding.
    #[error("{given} values do not fit {slots} slots; cut them into the items of a batch")]
    TooManyValues {
        /// The values in the item.
        given: usize,
        /// n in BFV and BGV, and n/2 in CKKS.
        slots: usize,
    },
    /// From a BFV or BGV value or constant.
    #[error(
        "{call}slot {slot} of item {item} is not strictly between -{modulus} and {modulus}; \
         reduce it, or use a larger plain modulus"
    )]
    ValueOutOfRange {
        /// Its item in the batch, from 0.
        item: usize,
        /// Its position in that item, from 0.
        slot: usize,
        /// The plain modulus t.
        modulus: u64,
    } in call,
    /// From a CKKS value or constant that is NaN or infinite.
    #[error("{call}slot {slot} of item {item} is not a finite number")]
    NotFinite {
        /// Its item in the batch, from 0.
        item: usize,
        /// Its position in that item, from 0.
        slot: usize,
    } in call,
    /// From a CKKS value or constant.
    #[error(
        "{call}slot {slot} of item {item} is too large: this scale and level hold sizes below \
         {limit:e}; use a smaller scale or a higher level"
    )]
    ValueTooLarge {
        /// Its item in the batch, from 0.
        item: usize,
        /// Its position in that item, from 0.
        slot: usize,
        /// The bound on its size, before scaling.
        limit: f64,
    } in call,
    /// From adding noise to CKKS values, as `decrypt_with_noise` does.
    #[error(
        "a deviation of {deviation:e} is out of range: this scale and level take {least:e} to \
         {most:e}"
    )]
    InvalidDeviation {
        /// The standard deviation asked for, in the unit of the values.
        deviation: f64,
        /// The smallest that is taken, in the same unit.
        least: f64,
        /// The largest that the modulus has room for.
        most: f64,
    },
    /// From `encode` or `decode`. [`Params::supports_batching`](crate::Params::supports_batching)
    /// tells beforehand.
    #[error(
        "slots need a prime plain modulus that is 1 mod 2n; choose it with `plain_bits`, or encode \
         coefficients"
    )]
    BatchingUnsupported,
    /// From importing words, or from exporting them into a slice.
    #[error("{object} needs {expected} words, not {given}")]
    WrongLength {
        /// What the words are of, such as "a public key".
        object: &'static str,
        /// In 64-bit words.
        expected: usize,
        /// The length of the slice.
        given: usize,
    },
    /// From importing or loading. The data are damaged, or of other parameters.
    #[error("word {index} of {object} is not below its modulus {modulus}")]
    UnreducedWord {
        /// What the words are of, such as "a public key".
        object: &'static str,
        /// The position of the word, from 0.
        index: usize,
        /// The modulus of the word's row.
        modulus: u64,
    },
    /// From importing or loading a secret key, such as a zeroed one or one not in NTT form.
    #[error(
        "the words are not a secret key: its coefficients are -1, 0 or 1, and about a third are 0"
    )]
    NotASecretKey,
    /// From importing or loading a public key, such as a zeroed one. Saving a ciphertext checks the
    /// evaluation key that re-randomises it in the same way.
    #[error("the key's words do not look random, so it would not hide what it encrypts")]
    DegenerateKey,

    /// [`Params::supports_key_switching`](crate::Params::supports_key_switching) tells beforehand.
    #[error(
        "relinearization and rotation need at least two primes, and the parameters have one; use \
         more primes"
    )]
    KeySwitchingUnsupported,
    /// From a product or `relinearize`. `multiply_no_relin` needs no key.
    #[error(
        "no relinearization key for a product or `relinearize`; generate the evaluation keys with \
         `relinearization()`"
    )]
    MissingRelinearizationKey,
    /// From `bootstrap`, and from making or loading its keys.
    #[error("these parameters cannot bootstrap; choose CKKS parameters with `bootstrapping`")]
    BootstrappingUnsupported,
    /// From `bootstrap`, or from a program that has one.
    #[error("no bootstrapping keys; make them with `bootstrap_keys`, and pass them to `with_bootstrap_keys`")]
    MissingBootstrapKeys,
    /// From making or loading bootstrapping keys, and from `bootstrap`.
    #[error(
        "bootstrapping needs {needed} bytes of memory for its keys, its matrices and one item, and the device \
         or its memory cap has no room; drop objects, use a smaller batch, or choose a smaller depth"
    )]
    BootstrapMemory {
        /// What [`BootstrapKeys::memory`](crate::BootstrapKeys::memory) gives.
        needed: usize,
    },
    /// From a rotation. `rotations` and `all_rotations` generate the keys.
    #[error(
        "{call}no key for a rotation by {step}, and the keys at hand do not compose it; generate \
         one"
    )]
    MissingRotationKey {
        /// In slots: to the left, or to the right if negative.
        step: i64,
    } in call,
    /// Generate the keys with `galois_elements`, `column_rotation` or `conjugation`.
    #[error(
        "{call}no key for Galois element {element}, and the keys at hand do not compose it; \
         generate one"
    )]
    MissingGaloisKey {
        /// The element of the map X -> X^element. A swap of the rows or a conjugation has 2n - 1.
        element: u32,
    } in call,
    /// From a key of `rotations_up_to`: in a rotation, or in an export, which needs every level.
    #[error(
        "{call}the key was made for levels up to {highest}, and is needed at {level}; switch the \
         ciphertext down, or generate the key with `rotations`"
    )]
    KeyLevel {
        /// That of the ciphertext, or the top one for an export.
        level: usize,
        /// The highest that the key serves.
        highest: usize,
    } in call,
    /// From a rotation or the generation of its key.
    #[error(
        "{call}a rotation by {step} is out of range: a row has {row} slots; reduce the step mod \
         that"
    )]
    InvalidRotation {
        /// In slots: to the left, or to the right if negative.
        step: i64,
        /// n/2, which the size of a step must stay below.
        row: usize,
    } in call,
    /// [`Params::rotation_element`](crate::Params::rotation_element) gives valid ones.
    #[error("{call}{element} is no Galois element: it must be odd and below {limit}")]
    InvalidGaloisElement {
        /// As given.
        element: u32,
        /// 2n.
        limit: usize,
    } in call,

    /// From reading, decrypting, slicing or stacking a value of
    /// [`Evaluator::record`](crate::Evaluator::record).
    #[error(
        "the ciphertext belongs to a recording and has no words yet: pass it whole to the \
         evaluator that records, or return it and read the result of a replay"
    )]
    RecordedValue,
    /// From `record`, if the circuit uses a ciphertext that its closure captured.
    #[error(
        "a ciphertext comes from outside the recording, so every replay would reuse it and its \
         randomness; make it an input"
    )]
    NotAnInput,
    /// From `record`. To build a public value into a program, encode it anew.
    #[error("a program can hold no randomness and no secret, such as a decrypted CKKS plaintext")]
    SecretInRecording,
    /// From [`Evaluator::replay`](crate::Evaluator::replay). A batch counts as one input.
    #[error("the program takes {expected} inputs, not {given}")]
    InputCount {
        /// The ciphertexts that it was recorded with.
        expected: usize,
        /// The ciphertexts passed.
        given: usize,
    },
    /// From `replay` or `replay_with_plaintexts`.
    #[error("the program takes {expected} plaintext inputs, not {given}")]
    PlaintextCount {
        /// The plaintext inputs that it was recorded with.
        expected: usize,
        /// The plaintexts passed.
        given: usize,
    },
    /// From `replay`.
    #[error(
        "input {index} has {property} {given}, and the program was recorded for {expected}; bring \
         it to that, or record for this input"
    )]
    InputMismatch {
        /// Its position among the inputs, from 0. The plaintexts follow the ciphertexts.
        index: usize,
        /// Which of its level, size and factor differs.
        property: &'static str,
        /// The value at the recording.
        expected: String,
        /// The value now.
        given: String,
    },

    /// From `cyclotome::open`.
    #[error("unknown device `{name}`; use auto, cpu, cuda, cuda:N, fpga:N, fpga:sim or checked:DEVICE")]
    UnknownDevice {
        /// The name, without a leading `checked:`.
        name: String,
    },
    /// From a `CYCLOTOME_` environment variable, or from a number of threads.
    #[error("{variable} is `{value}`; use {expected}")]
    InvalidSetting {
        /// The name of the setting.
        variable: &'static str,
        /// As given.
        value: String,
        /// The values that it takes, in words.
        expected: &'static str,
    },
    /// From opening or counting GPUs. The device `auto` takes the CPU instead.
    #[error(
        "no usable NVIDIA driver ({reason}); install driver 525 or later, or use the cpu device"
    )]
    DriverMissing {
        /// Why the driver did not load or start.
        reason: String,
    },
    /// From opening a GPU, if the build found no nvcc or lacks the `cuda` feature. The CPU still works.
    #[error(
        "this build has no CUDA kernels; install the CUDA toolkit 12.0 or later, put nvcc on PATH \
         or name it in NVCC, and build again with the `cuda` feature"
    )]
    KernelsMissing,
    /// From loading the kernels onto a GPU.
    #[error(
        "the kernels were built with CUDA {toolkit}, and the driver loads only up to {driver}; \
         update the driver, build with an older toolkit, or build with CYCLOTOME_CUDA_ARCHS={arch}"
    )]
    DriverTooOld {
        /// The CUDA version of the build, as major.minor.
        toolkit: String,
        /// The newest CUDA version that the driver knows.
        driver: String,
        /// The GPU's compute capability without its point, such as 90.
        arch: u32,
    },
    /// From opening `cuda:N`. `CUDA_VISIBLE_DEVICES` hides and renumbers GPUs.
    #[error("there is no CUDA device {index}: the driver sees {count}")]
    NoSuchDevice {
        /// The N asked for, from 0.
        index: usize,
        /// What `cyclotome::cuda_device_count` gives.
        count: usize,
    },
    /// From opening a GPU from before Turing. Use another, or the CPU.
    #[error("{name} has compute capability {major}.{minor}; the kernels need 7.5 or later")]
    DeviceTooOld {
        /// The model of the GPU.
        name: String,
        /// The compute capability before its point.
        major: u32,
        /// The compute capability after its point.
        minor: u32,
    },
    /// From any call that allocates. [`Device::memory`](crate::Device::memory) tells what is held.
    #[error(
        "the device, or its memory cap, has no room{}; drop objects or use a smaller batch, and \
         try again",
        if *bytes == 0 { String::new() } else { format!(" for {bytes} more bytes") }
    )]
    OutOfMemory {
        /// The size of the allocation that failed; 0 if the driver does not say.
        bytes: usize,
    },
    /// Raise the limit of [`Device::with_scratch_budget`](crate::Device::with_scratch_budget); a
    /// smaller batch does not help.
    #[error(
        "one item needs at least {needed} bytes of scratch memory, and the budget is {budget}; \
         raise it"
    )]
    ScratchBudget {
        /// In bytes. A later step of the call may need more.
        needed: usize,
        /// In bytes.
        budget: usize,
    },
    /// A GPU or an FPGA refused one request. Unlike after [`DeviceLost`](Self::DeviceLost), it stays usable.
    #[error("the device failed in {call}: {reason}")]
    DeviceFailure {
        /// The driver's function, or the kernel.
        call: &'static str,
        /// Mostly the name of the driver's status.
        reason: String,
    },
    /// A GPU had a fault that CUDA cannot recover from, or an FPGA's run did not end. Later calls on
    /// it fail too.
    ///
    /// It covers every status that CUDA 13.0 documents as lasting, among them a contained fault
    /// (226) and a client that its MPS server ended (810). A status from a later version is a
    /// `DeviceFailure`. Both errors give the driver's name for the status, or else its number.
    #[error("the device is lost, and all that it held; restart the process ({reason})")]
    DeviceLost {
        /// The driver's status, and the call that met it.
        reason: String,
    },
    /// From making a pool of threads, or from an asynchronous call. Check the process's limits.
    #[error("the operating system gave no thread: {reason}")]
    NoThread {
        /// The operating system's message.
        reason: String,
    },
    /// From generating keys or encrypting. There is no weaker source to fall back on.
    #[error("the operating system gave no randomness: {reason}")]
    Randomness {
        /// The operating system's message.
        reason: String,
    },
    /// From a [`checked`](crate::Device::checked) device: a bug in the library, or faulty hardware.
    #[error(
        "{tested} and {reference} disagree in {operation}, first at item {item}, polynomial \
         {polynomial}, prime {prime}, coefficient {coefficient}"
    )]
    BackendsDisagree {
        /// The name of the device under test.
        tested: String,
        /// The name of the device that repeated the work.
        reference: String,
        /// The backend's step, of which one call may take several.
        operation: &'static str,
        /// The item of the batch, from 0.
        item: usize,
        /// The polynomial of that item, from 0.
        polynomial: usize,
        /// The modulus of the row, not its position.
        prime: u64,
        /// The position in that row, from 0.
        coefficient: usize,
    },
    /// A check inside the library failed, where a more specific error should have. Report it.
    #[error("the operands of {operation} do not fit it: {reason}")]
    InvalidOperation {
        /// The backend's step.
        operation: &'static str,
        /// The condition that was broken.
        reason: &'static str,
    },
}
}
