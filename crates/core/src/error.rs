//! Every way an operation can fail. No error holds a secret or a plaintext value.

use crate::transform::{Algorithm, Reduction};
use crate::wire::FormatError;
use crate::{Demand, Fingerprint};

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed. Its operands are untouched and stay usable.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant and fields")]
pub enum Error {
    #[error("invalid parameters: {0}")]
    Params(#[from] ParamsError),
    #[error(transparent)]
    Ntt(#[from] NttError),
    #[error(transparent)]
    Format(#[from] FormatError),
    #[error("an object of the secret key {given} has met one of the key {expected}")]
    KeyMismatch { expected: Fingerprint, given: Fingerprint },
    #[error(
        "{operation} would exhaust the noise budget, so its result might decrypt to garbage; use \
         parameters with more depth, or opt out with `ignore_noise`"
    )]
    NoiseExhausted { operation: &'static str },
    #[error(
        "flooding needs a noise budget of {needed} bits, and {left} are left; flood before \
         `compact`, or use parameters with more headroom"
    )]
    NoRoomToFlood { needed: u64, left: u64 },
    #[error("one call takes at most {most} {what}")]
    TooManyItems { what: &'static str, most: usize },
    #[error("the operands belong to different parameters")]
    ParamsMismatch,
    #[error("an operand lives on another device; move it with `to_context`, or upload it there")]
    DeviceMismatch,
    #[error("batches of {left} and {right} do not match: they must be equal, or one must be 1")]
    BatchMismatch { left: usize, right: usize },
    #[error("item {index} is outside a batch of {len}")]
    ItemOutOfRange { index: usize, len: usize },
    #[error("cannot stack {reason}")]
    CannotStack { reason: &'static str },
    #[error("operands are at levels {left} and {right}; switch the higher one down")]
    LevelMismatch { left: usize, right: usize },
    #[error("level {level} is out of reach: the choice is {lowest} to {highest}")]
    InvalidLevel { level: usize, lowest: usize, highest: usize },
    #[error("the ciphertext is at the lowest level, with no prime left to drop; use more primes")]
    LowestLevel,
    #[error("{operation} is limited to ciphertexts of 2 to {max} polynomials, and this has {size}")]
    CiphertextSize { operation: &'static str, size: usize, max: usize },
    #[error("scales {left} and {right} differ, and no step at hand can match them")]
    ScaleMismatch { left: f64, right: f64 },
    #[error("a scale is a positive number, not {scale}")]
    InvalidScale { scale: f64 },
    #[error(
        "a scale of 2^{:.1} is too large for level {level}, whose modulus has {modulus_bits} bits; \
         rescale earlier, or use a smaller scale or more primes",
        scale.log2()
    )]
    ScaleTooLarge { scale: f64, level: usize, modulus_bits: u32 },
    #[error(
        "rescaling would leave a scale of 2^{:.1}, at which noise covers the values; rescale only \
         after a product",
        scale.log2()
    )]
    ScaleTooSmall { scale: f64 },
    #[error("{factor} is no correction factor: it must be below {modulus} and coprime to it")]
    InvalidCorrectionFactor { factor: u64, modulus: u64 },

    #[error("{given} values do not fit {slots} slots")]
    TooManyValues { given: usize, slots: usize },
    #[error("slot {slot} of item {item} is not strictly between -{modulus} and {modulus}")]
    ValueOutOfRange { item: usize, slot: usize, modulus: u64 },
    #[error("slot {slot} of item {item} is not a finite number")]
    NotFinite { item: usize, slot: usize },
    #[error(
        "slot {slot} of item {item} is too large: this scale and level hold sizes below {limit:e}"
    )]
    ValueTooLarge { item: usize, slot: usize, limit: f64 },
    #[error(
        "a deviation of {deviation:e} is out of range: this scale and level take {least:e} to \
         {most:e}"
    )]
    InvalidDeviation { deviation: f64, least: f64, most: f64 },
    #[error(
        "slots need a prime plain modulus that is 1 mod 2n; choose it with `plain_bits`, or encode \
         coefficients"
    )]
    BatchingUnsupported,
    #[error("{object} needs {expected} words, not {given}")]
    WrongLength { object: &'static str, expected: usize, given: usize },
    #[error("word {index} of {object} is not below its modulus {modulus}")]
    UnreducedWord { object: &'static str, index: usize, modulus: u64 },
    #[error(
        "the words are not a secret key: its coefficients are -1, 0 or 1, and about a third are 0"
    )]
    NotASecretKey,

    #[error("relinearization and rotation need at least two primes, and the parameters have one")]
    KeySwitchingUnsupported,
    #[error("no relinearization key; generate the evaluation keys with `relinearization()`")]
    MissingRelinearizationKey,
    #[error("no key for a rotation by {step}, and the keys at hand do not compose it")]
    MissingRotationKey { step: i64 },
    #[error("no key for Galois element {element}, and the keys at hand do not compose it")]
    MissingGaloisKey { element: u32 },
    #[error("a rotation by {step} is out of range: a row has {row} slots")]
    InvalidRotation { step: i64, row: usize },
    #[error("{element} is no Galois element: it must be odd and below {limit}")]
    InvalidGaloisElement { element: u32, limit: usize },

    #[error(
        "the ciphertext belongs to a recording and has no words yet: pass it whole to the evaluator \
         that records, or return it and read the result of a replay"
    )]
    RecordedValue,
    #[error(
        "a ciphertext comes from outside the recording, so every replay would reuse it and its \
         randomness; make it an input"
    )]
    NotAnInput,
    #[error("a program can hold no randomness and no secret, such as a decrypted CKKS plaintext")]
    SecretInRecording,
    #[error("the program takes {expected} inputs, not {given}")]
    InputCount { expected: usize, given: usize },
    #[error("input {index} has {property} {given}, and the program was recorded for {expected}")]
    InputMismatch { index: usize, property: &'static str, expected: String, given: String },

    #[error("unknown device `{name}`; use auto, cpu, cuda, cuda:N or checked:DEVICE")]
    UnknownDevice { name: String },
    #[error("{variable} is `{value}`; use {expected}")]
    InvalidSetting { variable: &'static str, value: String, expected: &'static str },
    #[error(
        "no usable NVIDIA driver ({reason}); install driver 525 or later, or use the cpu device"
    )]
    DriverMissing { reason: String },
    #[error(
        "this build has no CUDA kernels; install the CUDA toolkit 12.0 or later, put nvcc on PATH \
         or name it in NVCC, and build again"
    )]
    KernelsMissing,
    #[error(
        "the kernels were built with CUDA {toolkit}, and the driver loads only up to {driver}; \
         update the driver, build with an older toolkit, or build with CYCLOTOME_CUDA_ARCHS={arch}"
    )]
    DriverTooOld { toolkit: String, driver: String, arch: u32 },
    #[error("there is no CUDA device {index}: the driver sees {count}")]
    NoSuchDevice { index: usize, count: usize },
    #[error("{name} has compute capability {major}.{minor}; the kernels need 7.5 or later")]
    DeviceTooOld { name: String, major: u32, minor: u32 },
    #[error(
        "the device, or its memory cap, has no room{}; drop objects or use a smaller batch, and \
         try again",
        if *bytes == 0 { String::new() } else { format!(" for {bytes} more bytes") }
    )]
    OutOfMemory { bytes: usize },
    #[error("one item needs at least {needed} bytes of scratch memory, and the budget is {budget}")]
    ScratchBudget { needed: usize, budget: usize },
    #[error("the device failed in {call}: {reason}")]
    DeviceFailure { call: &'static str, reason: String },
    #[error("the device is lost, and all that it held; restart the process ({reason})")]
    DeviceLost { reason: String },
    #[error("the operating system gave no thread: {reason}")]
    NoThread { reason: String },
    #[error("the operating system gave no randomness: {reason}")]
    Randomness { reason: String },
    #[error(
        "{tested} and {reference} disagree in {operation}, first at item {item}, polynomial \
         {polynomial}, prime {prime}, coefficient {coefficient}"
    )]
    BackendsDisagree {
        tested: String,
        reference: String,
        operation: &'static str,
        item: usize,
        polynomial: usize,
        prime: u64,
        coefficient: usize,
    },
    #[error("the operands of {operation} do not fit it: {reason}")]
    InvalidOperation { operation: &'static str, reason: &'static str },
}

/// Why a set of parameters was refused.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant and fields")]
pub enum ParamsError {
    #[error("the builder needs {setting}")]
    Missing { setting: &'static str },
    #[error("degree {degree} is not a power of two from 32 to 131072")]
    Degree { degree: usize },
    #[error("the modulus has {count} primes; it takes 1 to 64")]
    PrimeCount { count: usize },
    #[error("a modulus of {bits} bits is out of range; it takes 2 to 60")]
    ModulusBits { bits: u32 },
    #[error("{value} is not prime")]
    NotPrime { value: u64 },
    #[error("prime {value} is not 1 mod {order}, so it has no transform of this degree")]
    NotNttFriendly { value: u64, order: u64 },
    #[error("prime {value} is given twice")]
    RepeatedPrime { value: u64 },
    #[error("there are too few {bits}-bit primes that are 1 mod {order}")]
    TooFewPrimes { bits: u32, order: u64 },
    #[error("degree {degree} has no default primes; give `prime_bits` or `primes`")]
    NoDefaultPrimes { degree: usize },
    #[error(
        "{primes} primes do not make {special} special ones and digits of {digit_size}; it takes \
         at least one special prime, and a digit size from 1 to the number of other primes"
    )]
    KeyLayout { primes: usize, special: usize, digit_size: usize },
    #[error(
        "special primes of {special_bits} bits in all cannot absorb the noise of a {digit_bits}-bit \
         digit; use more of them, or smaller digits"
    )]
    SpecialPrimesTooSmall { special_bits: u32, digit_bits: u32 },
    #[error("the plain modulus {plain} is a multiple of the prime {prime}")]
    PlainNotCoprime { plain: u64, prime: u64 },
    #[error(
        "a {modulus_bits}-bit modulus leaves no room for noise above the plain modulus {plain}: a \
         fresh ciphertext would not decrypt; use a larger degree or a smaller plain modulus"
    )]
    NoNoiseBudget { modulus_bits: u32, plain: u64 },
    #[error(
        "{security}-bit security allows a modulus of {limit} bits at degree {degree}, not \
         {modulus_bits}; use a larger degree or fewer primes, or opt out with `allow_insecure`"
    )]
    Insecure { security: u32, degree: usize, modulus_bits: u32, limit: u32 },
    #[error("a bound on values is a finite number that is not negative")]
    InvalidBound,
    #[error("no parameters meet these demands; lower `{demand}` to {most}")]
    Unsatisfiable { demand: Demand, most: u64 },
    #[error("no parameters can run the program; make it shallower, or its constants smaller")]
    ProgramTooDeep,
    #[error("the program is tied to the parameters that it was recorded under: {reason}")]
    ProgramNotPortable { reason: &'static str },
}

/// Why an [`ntt::Plan`](crate::ntt::Plan), or a call to one, was refused. `row` counts the primes
/// of the field.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant and fields")]
pub enum NttError {
    #[error("a transform's length is a power of two from 2 to 2^28, not {n}")]
    Size { n: usize },
    #[error("the field has no primes")]
    NoPrimes,
    #[error("{value} is not prime")]
    NotPrime { value: u64 },
    #[error("{value} is too large: words of this size take primes below 2^{bits}")]
    PrimeTooLarge { value: u64, bits: u32 },
    #[error(
        "the prime of row {row} has no root of unity of order {order}: the largest power of two \
         that divides p - 1 is {largest}"
    )]
    NoRoot { row: usize, order: usize, largest: u64 },
    #[error("the root of row {row} is not a reduced, primitive root of unity of order {order}")]
    WrongRoot { row: usize, order: usize },
    #[error("the shift of row {row} must lie strictly between 0 and its prime")]
    InvalidShift { row: usize },
    #[error("{expected} primes need as many {setting}, not {given}")]
    OnePerPrime { setting: &'static str, expected: usize, given: usize },

    #[error("the {reduction} reduction does not take a {bits}-bit prime in {word_bits}-bit words")]
    UnsupportedReduction { reduction: Reduction, bits: u64, word_bits: usize },
    #[error("a tile's size is a power of two from 2, not {points}")]
    InvalidTile { points: usize },
    #[error("each pass needs a layer, and this length has {layers} in all")]
    InvalidPasses { layers: u32 },
    #[error("the {algorithm} algorithm takes {expected} passes, not {given}")]
    PassCount { algorithm: Algorithm, expected: usize, given: usize },
    #[error(
        "this {algorithm} plan needs tiles of {needed} points, and the device or the strategy \
         allows {limit}"
    )]
    TileTooLarge { algorithm: Algorithm, needed: usize, limit: usize },
    #[error(
        "cannot read `{word}` in a saved strategy, which is `ntt1` and then at most one each of \
         algorithm=, reduction=, tables=, tile=, passes= and fusion="
    )]
    StrategyText { word: String },

    #[error("{given} words are not a whole number of items of {item}")]
    Length { given: usize, item: usize },
    #[error("the data have {data} words, and the factor has {factor}")]
    LengthMismatch { data: usize, factor: usize },
    #[error("a buffer of {buffer} words does not fit a slice of {slice}")]
    DownloadLength { buffer: usize, slice: usize },
    #[error("word {index} of the {operand} is not below its prime")]
    Unreduced { operand: &'static str, index: usize },
    #[error("the buffer belongs to another field, or has the primes in other rows")]
    FieldMismatch,
    #[error("a timing takes 1 to {most} repeats, not {given}")]
    Repeats { given: u32, most: u32 },
}
