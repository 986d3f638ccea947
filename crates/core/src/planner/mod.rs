//! Parameters from what a computation needs.

mod bootstrapping;
#[cfg(feature = "ckks")]
mod calibrate;
#[cfg(feature = "ckks")]
mod clear;
#[cfg(feature = "ckks")]
mod plan;
mod relax;
mod search;
#[cfg(feature = "ckks")]
mod simulate;
mod sketch;
mod trial;

#[cfg(feature = "ckks")]
pub use calibrate::Samples;
#[cfg(feature = "ckks")]
pub use simulate::{SimulatedStep, Simulation};

use crate::params::{DEGREES, WantedSharing};
use crate::scheme::{Bounds, Rules, RulesOf, at_least};
use crate::{IntegerScheme, Needs, Params, ParamsError, Program, Result, Scheme, Security};

/// What a computation needs, from [`Params::intent`]. Of two settings for the same thing, the later
/// holds.
///
/// ```
/// use cyclotome_core::{Bfv, Ckks, Params};
///
/// let exact = Params::<Bfv>::intent().depth(3).largest_value(30_000).slots(5000).choose()?;
/// assert_eq!((exact.degree(), exact.largest_value()), (8192, Some(30_000)));
///
/// let approximate = Params::<Ckks>::intent().depth(2).largest_value(100.0).precision(10).choose()?;
/// assert_eq!(approximate.degree(), 8192);
/// # Ok::<(), cyclotome_core::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Intent<S: Scheme> {
    depth: u32,
    rotates: bool,
    program: Option<Program<S>>,
    blocks: Option<Blocks<S>>,
    slots: usize,
    security: Security,
    largest_value: Option<f64>,
    largest_input: Option<f64>,
    guard_bits: u32,
    /// The headroom, or in CKKS the precision.
    spare_bits: u32,
    /// Whether that is the default, which gives way to the error of a function.
    is_spare_default: bool,
    is_hybrid: bool,
    bootstraps: bool,
    sharing: WantedSharing,
}

/// Building blocks, with the largest size of their integers.
#[derive(Debug, Clone)]
struct Blocks<S: Scheme> {
    needs: Needs<S>,
    largest_integer: u64,
}

impl<S: Scheme> Params<S> {
    /// Starts from what a computation needs, and lets the library choose.
    pub fn intent() -> Intent<S> {
        Intent {
            depth: 0,
            rotates: false,
            program: None,
            blocks: None,
            slots: 1,
            security: Security::Bits128,
            largest_value: None,
            largest_input: None,
            guard_bits: RulesOf::<S>::GUARD_BITS,
            spare_bits: RulesOf::<S>::SPARE.1,
            is_spare_default: true,
            is_hybrid: false,
            bootstraps: false,
            sharing: WantedSharing::default(),
        }
    }
}

impl<S: Scheme> Intent<S> {
    /// The most products in a row, with ciphertexts or with plaintexts; 0 by default. In BFV and
    /// BGV there is room for a sum of four terms after each. In BGV a product with a plaintext drops
    /// no prime, so follow it with [`mod_switch_to_next`](crate::Evaluator::mod_switch_to_next).
    pub fn depth(self, depth: u32) -> Self {
        Self { depth, program: None, blocks: None, ..self }
    }

    /// Leaves room for the noise of a rotation before each product and after the last.
    pub fn with_rotations(self) -> Self {
        Self { rotates: true, ..self }
    }

    /// The circuit itself, in place of its depth. Its inputs are fresh ciphertexts, and each of its
    /// rotations has [its own key](crate::EvaluationKeysBuilder::for_program).
    ///
    /// A program keeps the parameters that it was recorded under, so record the circuit again under
    /// the chosen ones. In CKKS, `plan` does all of that in one call.
    ///
    /// An intent without a bound of its own takes the range that the program's parameters declare.
    /// Ask for `slots` if the circuit relies on their number. A circuit that names a level or a
    /// scale, in `mod_switch_to` or `with_scale`, cannot choose parameters.
    ///
    /// ```
    /// use cyclotome_core::{Bfv, Ciphertext, Context, Device, Evaluator, Params, Result};
    ///
    /// fn circuit(evaluator: &Evaluator<Bfv>, x: &[Ciphertext<Bfv>]) -> Result<Vec<Ciphertext<Bfv>>> {
    ///     let product = evaluator.multiply(&x[0], &x[1])?;
    ///     Ok(vec![evaluator.add(&product, &evaluator.rotate_rows(&product, 1)?)?])
    /// }
    ///
    /// let roomy = Params::<Bfv>::builder().degree(16384).plain_bits(20).build()?;
    /// let draft = Context::new(&roomy, &Device::cpu())?.record(2, circuit)?;
    /// let params = Params::intent().program(&draft).largest_value(20_000).choose()?;
    /// let program = Context::new(&params, &Device::cpu())?.record(2, circuit)?;
    /// assert_eq!((params.degree(), program.rotations()), (4096, vec![1]));
    /// # Ok::<(), cyclotome_core::Error>(())
    /// ```
    pub fn program(self, program: &Program<S>) -> Self {
        Self { program: Some(program.clone()), blocks: None, depth: 0, ..self }
    }

    /// Building blocks in a row, in place of a depth or a program. It covers their rotations, their
    /// slots, their constants and the noise of their sums. The first takes fresh ciphertexts.
    pub fn needs(self, needs: &Needs<S>) -> Self {
        let blocks =
            Some(Blocks { needs: needs.clone(), largest_integer: needs.largest_integer() });
        Self { blocks, program: None, depth: 0, ..self }
    }

    /// The fewest slots that a plaintext may have. In BFV and BGV they form two rows.
    ///
    /// The default is 1.
    pub fn slots(self, slots: usize) -> Self {
        Self { slots, ..self }
    }

    /// The least security; 128 bits by default.
    pub fn security(self, security: Security) -> Self {
        Self { security, ..self }
    }

    /// Lets the set have [hybrid keys](crate::ParamsBuilder::hybrid), where its modulus has room for them.
    /// They are far smaller and faster for a deep circuit, and SEAL cannot read them.
    pub fn hybrid(self) -> Self {
        Self { is_hybrid: true, ..self }
    }

    /// Chooses a set whose secret [so many parties share](crate::ParamsBuilder::parties), with room in the
    /// results for their smudging. The headroom or the precision is what that leaves. In CKKS it takes about
    /// 30 bits, so the default precision is 6, or 6 below a range that is less than 1.
    ///
    /// An intent without parties of its own takes those of its program's parameters.
    pub fn parties(mut self, parties: usize) -> Self {
        self.sharing.parties = Some(parties);
        self
    }

    /// See [`ParamsBuilder::decryptions`](crate::ParamsBuilder::decryptions).
    pub fn decryptions(mut self, count: u32) -> Self {
        self.sharing.decryptions = Some(count);
        self
    }

    /// See [`ParamsBuilder::statistical_security`](crate::ParamsBuilder::statistical_security).
    pub fn statistical_security(mut self, bits: u32) -> Self {
        self.sharing.statistical_bits = Some(bits);
        self
    }

    /// The set of the least degree under which the noise estimate accepts the computation. At that
    /// degree it has the fewest primes, and then the smallest. They have up to 50 bits, which the
    /// fastest arithmetic takes, unless wider ones are far fewer. SEAL can read the set, unless it is
    /// [`hybrid`](Self::hybrid).
    ///
    /// The set declares the range of values, so encoding and decoding refuse what lies past it. Its
    /// modulus keeps to [`Security::recommended_modulus_bits`].
    ///
    /// If there is none, [`ParamsError::Unsatisfiable`] names a demand to relax.
    ///
    /// The set leaves room to `compact` and `rerandomize` the results.
    pub fn choose(&self) -> Result<Params<S>> {
        let Self { largest_value, largest_input, .. } = *self;
        let recorded = self.program.as_ref().and_then(|program| program.params().range());
        if let (None, Some(range)) =
            (Bounds { largest_value, largest_input, precise_input: None }.range()?, recorded)
        {
            let Bounds { largest_value, largest_input, .. } = Bounds::of(range);
            return Self { largest_value, largest_input, ..self.clone() }.choose();
        }
        if let Some(blocks) = &self.blocks {
            blocks.needs.check(*DEGREES.end())?;
        }
        match &self.program {
            Some(program) => program.check_portable()?,
            None if RulesOf::<S>::HAS_PLAIN_MODULUS && self.largest_value.is_none() => {
                return Err(ParamsError::Missing { setting: "`largest_value`" }.into());
            }
            None => {}
        }
        let bootstraps =
            self.bootstraps || self.program.as_ref().is_some_and(|it| it.bootstrap_count() > 0);
        let recorded = self.program.as_ref().and_then(|it| it.params().noise().sharing);
        let sharing = self.sharing.or(recorded);
        let is_shared = sharing.checked::<S>(bootstraps)?.is_some();
        let mut intent = Self { bootstraps, sharing, ..self.clone() };
        if is_shared && self.is_spare_default {
            intent.spare_bits = RulesOf::<S>::SHARED_BITS.1 + intent.leading_zeros()?;
        }
        let intent = intent.with_reachable_precision();
        let Some(params) = intent.search()? else { return Err(intent.explain()?.into()) };
        if self.is_hybrid && !bootstraps { intent.with_hybrid_keys(params) } else { Ok(params) }
    }
}

impl<S: IntegerScheme> Intent<S> {
    /// No input and no result is above this in size, in any slot. Values on the way may be.
    ///
    /// It is required without a program. A program passes on the range of its own parameters, or
    /// if they declare none, arithmetic mod a t that is at least as large as theirs.
    pub fn largest_value(self, largest: u64) -> Self {
        Self { largest_value: Some(at_least(largest)), ..self }
    }

    /// The plain modulus is the least prime with slots that holds the range 2^`bits` times over;
    /// 4 by default. Decoding refuses every result that is past the range by a factor of up to
    /// 2^`bits`. One that is further out lands back inside with a chance of about 2^-`bits`, in
    /// each slot. Take 0 only where the range is proven.
    pub fn guard_bits(self, bits: u32) -> Self {
        Self { guard_bits: bits, ..self }
    }

    /// Bits of noise budget to leave in the results; 0 by default. A sum of 2^k terms takes k, and
    /// [flooding](crate::PublicKey::rerandomize_with_flooding) takes many.
    pub fn headroom(self, bits: u32) -> Self {
        Self { spare_bits: bits, is_spare_default: false, ..self }
    }
}

#[cfg(feature = "ckks")]
impl Intent<crate::Ckks> {
    /// No input and no result is above this in size, in any slot. The modulus holds 2^8 times as
    /// much, so that decoding can tell. The default is what follows from
    /// [`largest_input`](Self::largest_input). Set that too if an input may be about as large as the
    /// results: the precision holds only for inputs up to it.
    ///
    /// With a [`depth`](Self::depth), the precision also counts on no value on the way being larger.
    pub fn largest_value(self, largest: f64) -> Self {
        Self { largest_value: Some(largest), ..self }
    }

    /// No encrypted input and no plaintext is above this in size. Encoding refuses one that is, and
    /// errors grow with it. The default is `largest_value`, or 1 without that. But for a depth d, the
    /// precision is then promised only for inputs that d squarings keep within `largest_value`.
    pub fn largest_input(self, largest: f64) -> Self {
        Self { largest_input: Some(largest), ..self }
    }

    /// Chooses a set that [bootstraps](crate::Evaluator::bootstrap), of degree 65536 or more. The [`depth`](Self::depth)
    /// is then the products that remain after a bootstrap, and the precision is that of its result. For a program it
    /// takes the depth at which that runs fastest, and the precision is that of the outputs.
    ///
    /// ```
    /// # use cyclotome_core::{Ckks, Params};
    /// let params = Params::<Ckks>::intent().bootstrapping().depth(13).precision(14).choose()?;
    /// assert_eq!((params.degree(), params.top_level() - params.lowest_level()), (65536, 13));
    /// # Ok::<(), cyclotome_core::Error>(())
    /// ```
    pub fn bootstrapping(self) -> Self {
        Self { bootstraps: true, ..self }
    }

    /// The bits after the binary point that must be right in the results. The default is 16, or 14 with
    /// bootstrapping, or what the errors of the circuit's functions allow if that is less.
    pub fn precision(self, bits: u32) -> Self {
        Self { spare_bits: bits, is_spare_default: false, ..self }
    }
}
