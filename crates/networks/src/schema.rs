//! What a server publishes about its model.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use cyclotome_core::{BootstrapKeys, Ckks, Params};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, malformed};
use crate::json;
use crate::model::check_batch;
use crate::plan::{Layout, Packing};
use crate::span::Span;

/// No client is asked for more keys than this.
pub(crate) const MOST_KEY_BYTES: u64 = 32 << 30;
/// A value of an input may be so many times its own radius from its centre,
const OWN_ROOM: f64 = 1024.0;
/// and so many times the largest one.
const COMMON_ROOM: f64 = 16.0;

/// What a client needs to make keys and queries. It holds no weight. Clones are cheap.
#[derive(Clone)]
pub struct Schema {
    params: Params<Ckks>,
    pub(crate) fields: Arc<Fields>,
    pub(crate) fingerprint: [u8; 16],
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Fields {
    /// Their stored form, in Base64.
    pub params: String,
    pub input_shape: Vec<usize>,
    pub output_shape: Vec<usize>,
    pub feature_names: Vec<String>,
    pub lanes: usize,
    pub input_level: usize,
    /// Each step, with the highest level at which it is taken.
    pub rotations: Vec<(i64, usize)>,
    pub input_spans: Vec<Span>,
    pub output_spans: Vec<Span>,
    pub input_positions: Vec<u32>,
    pub output_positions: Vec<u32>,
}

impl Schema {
    pub(crate) fn new(params: Params<Ckks>, fields: Fields) -> Result<Self> {
        let fields = Fields { params: BASE64_STANDARD.encode(params.to_bytes()?), ..fields };
        Ok(Self { params, fingerprint: json::fingerprint(&fields), fields: Arc::new(fields) })
    }

    /// The form to publish.
    pub fn to_json(&self) -> String {
        json::write("schema", &*self.fields)
    }

    /// Validates what [`to_json`](Self::to_json) wrote. It refuses parameters below 128-bit security, and keys
    /// or queries of absurd size, so a server cannot talk a client into them.
    pub fn from_json(json: &[u8]) -> Result<Self> {
        Self::validated(json::read("schema", json)?)
    }

    pub(crate) fn validated(fields: Fields) -> Result<Self> {
        let stored =
            BASE64_STANDARD.decode(&fields.params).map_err(|it| malformed("schema", it))?;
        let params = Params::<Ckks>::from_bytes(&stored)?;
        let require = |holds: bool, field: &str| {
            holds
                .then_some(())
                .ok_or_else(|| malformed("schema", format_args!("`{field}` does not fit the rest")))
        };
        let lies = |shape: &[usize], positions: &[u32]| {
            shape.iter().try_fold(1usize, |len, &side| len.checked_mul(side))
                == Some(positions.len())
                && HashSet::<_>::from_iter(positions).len() == positions.len().max(1)
                && positions.iter().all(|&it| (it as usize) < Layout::widest(positions.len()))
        };
        let (levels, len) =
            (params.lowest_level()..=params.top_level(), fields.input_positions.len());
        let spans = |spans: &[Span], len| spans.len() == len && spans.iter().all(Span::is_valid);
        let is_key = |(step, level): &(i64, usize)| {
            *step != 0 && params.rotation_element(*step).is_ok() && levels.contains(level)
        };
        require(params.supports_key_switching(), "params")?;
        require(lies(&fields.input_shape, &fields.input_positions), "input_positions")?;
        require(lies(&fields.output_shape, &fields.output_positions), "output_positions")?;
        require(spans(&fields.input_spans, len), "input_spans")?;
        require(spans(&fields.output_spans, fields.output_positions.len()), "output_spans")?;
        require([0, len].contains(&fields.feature_names.len()), "feature_names")?;
        require(levels.contains(&fields.input_level), "input_level")?;
        require(fields.rotations.iter().all(is_key), "rotations")?;
        require(fields.lanes.is_power_of_two() && fields.lanes <= params.slots(), "lanes")?;
        let schema = Self::new(params, fields)?;
        require(
            schema.fields.lanes == 1 || schema.input_parts() * schema.output_parts() == 1,
            "lanes",
        )?;
        require(schema.key_bytes() <= MOST_KEY_BYTES, "rotations").map(|()| schema)
    }

    /// The parameters of every key and ciphertext.
    pub fn params(&self) -> &Params<Ckks> {
        &self.params
    }

    /// The shape of one input.
    pub fn input_shape(&self) -> &[usize] {
        &self.fields.input_shape
    }

    /// The shape of one input's outputs.
    pub fn output_shape(&self) -> &[usize] {
        &self.fields.output_shape
    }

    /// The name of each value of an input, if the server gave names.
    pub fn feature_names(&self) -> &[String] {
        &self.fields.feature_names
    }

    /// The most inputs in a *group*. They share their ciphertexts, and take the time of one.
    pub fn group_len(&self) -> usize {
        self.fields.lanes
    }

    /// Accepts whole inputs of finite numbers that are not far larger than those of the calibration.
    pub fn check(&self, inputs: &[f32]) -> Result<()> {
        let spans = &self.fields.input_spans;
        let common = COMMON_ROOM * spans.iter().map(|it| it.radius).fold(0.0, f64::max);
        check_batch(inputs, self.input_shape())?;
        inputs.iter().zip(spans.iter().cycle()).enumerate().try_for_each(|(at, (&x, span))| {
            let room = common.min(OWN_ROOM * span.radius);
            let (input, index, least, most) =
                (at / spans.len(), at % spans.len(), span.centre - room, span.centre + room);
            (least..=most).contains(&x.into()).then_some(()).ok_or(Error::InputOutOfRange {
                input,
                index,
                least,
                most,
            })
        })
    }

    /// The size of a client's keys, but for their headers.
    pub fn key_bytes(&self) -> u64 {
        let stored = self.key_polys().map(|(level, count)| count * self.stored_poly(level, true));
        stored.sum::<u64>() + BootstrapKeys::stored_len(&self.params).unwrap_or(0)
    }

    /// The size of a query for each group, but for its headers.
    pub fn query_bytes(&self) -> u64 {
        self.input_parts() as u64 * self.stored_poly(self.fields.input_level, false)
    }

    /// The size of a reply for each group, but for its headers.
    pub fn reply_bytes(&self) -> u64 {
        2 * self.output_parts() as u64 * self.stored_poly(self.params.lowest_level(), false)
    }

    /// What the public, relinearization, conjugation and rotation keys take on a device.
    pub(crate) fn key_memory(&self) -> u64 {
        let rows = self
            .key_polys()
            .map(|(level, count)| 2 * count * (level + 1 + self.params.special_primes()) as u64);
        8 * self.params.degree() as u64 * rows.sum::<u64>()
    }

    /// The level and the digits of each of those keys.
    fn key_polys(&self) -> impl Iterator<Item = (usize, u64)> {
        let top = self.params.top_level();
        let levels = self.fields.rotations.iter().map(|it| it.1).chain([top, top]);
        levels
            .map(|level| (level, (level + 1).div_ceil(self.params.digit_size()) as u64))
            .chain([(top, 1)])
    }

    /// A seed stands in for the second polynomial of a key or a query.
    fn stored_poly(&self, level: usize, has_special: bool) -> u64 {
        let primes = self.params.primes();
        let special =
            primes.iter().rev().take(usize::from(has_special) * self.params.special_primes());
        let bits: u32 = primes[..=level].iter().chain(special).map(|it| it.ilog2() + 1).sum();
        u64::from(bits) * self.params.degree() as u64 / 8
    }

    pub(crate) fn packing(&self) -> Packing {
        Packing::new(self.params.slots(), self.fields.lanes)
    }

    /// The ciphertexts that a group's inputs span.
    pub(crate) fn input_parts(&self) -> usize {
        self.packing().parts(Layout::extent_of(&self.fields.input_positions))
    }

    pub(crate) fn output_parts(&self) -> usize {
        self.packing().parts(Layout::extent_of(&self.fields.output_positions))
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut schema = f.debug_struct("Schema");
        schema
            .field("input_shape", &self.input_shape())
            .field("output_shape", &self.output_shape());
        schema.field("params", &self.params).finish_non_exhaustive()
    }
}
