//! Stored tensors, in the model's file or beside it.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Component, Path, PathBuf};

use half::{bf16, f16};
use rten_onnx::onnx::{DataLocation, DataType, TensorProto};

use super::builder::Tensor;
use super::{invalid, shape};
use crate::error::{Error, Result};

pub struct Weights<'a> {
    folder: Option<&'a Path>,
    /// Of every byte that was read.
    hash: blake2b_simd::State,
    pub files: BTreeSet<PathBuf>,
}

type Decoder = fn(&[u8]) -> f64;

/// The bytes of a number, their meaning, and whether it is an integer.
fn format(kind: DataType) -> Option<(usize, Decoder, bool)> {
    macro_rules! of {
        ($type:ty, $convert:expr, $is_integer:literal) => {
            (
                size_of::<$type>(),
                |it| $convert(<$type>::from_le_bytes(std::array::from_fn(|i| it[i]))),
                $is_integer,
            )
        };
    }
    Some(match kind {
        DataType::FLOAT => of!(f32, f64::from, false),
        DataType::DOUBLE => of!(f64, f64::from, false),
        DataType::FLOAT16 => of!(f16, f64::from, false),
        DataType::BFLOAT16 => of!(bf16, f64::from, false),
        DataType::UINT8 | DataType::BOOL => of!(u8, f64::from, true),
        DataType::INT8 => of!(i8, f64::from, true),
        DataType::UINT16 => of!(u16, f64::from, true),
        DataType::INT16 => of!(i16, f64::from, true),
        DataType::INT32 => of!(i32, f64::from, true),
        DataType::INT64 => of!(i64, |it| it as f64, true),
        _ => return None,
    })
}

/// `None` for a type that is no plain number.
pub fn is_integer(kind: DataType) -> Option<bool> {
    format(kind).map(|it| it.2)
}

impl<'a> Weights<'a> {
    pub fn new(model: &[u8], folder: Option<&'a Path>) -> Self {
        let mut hash = blake2b_simd::Params::new().hash_length(16).to_state();
        hash.update(model);
        Self { folder, hash, files: BTreeSet::new() }
    }

    pub fn fingerprint(&self) -> [u8; 16] {
        let hash = self.hash.finalize();
        std::array::from_fn(|index| hash.as_bytes()[index])
    }

    pub fn read(&mut self, proto: &TensorProto) -> Result<Tensor> {
        let name = proto.name.as_deref().unwrap_or_default();
        let refuse = |reason: &str| invalid(format!("the tensor {name:?} {reason}"));
        let kind = proto.data_type.unwrap_or(DataType(0));
        let unknown =
            || refuse(&format!("has the type {}", kind.name().unwrap_or("of a later version")));
        let (width, decode, is_integer) = format(kind).ok_or_else(unknown)?;
        let sides = shape::sizes(&proto.dims).map_err(|it| refuse(&format!("is refused: {it}")))?;
        let len = shape::len(&sides).map_err(|it| refuse(&format!("is refused: {it}")))?;
        let decoded = |bytes: &[u8]| Vec::from_iter(bytes.chunks_exact(width).map(decode));
        let values = match (&proto.raw_data, kind) {
            _ if proto.data_location == Some(DataLocation::EXTERNAL) => {
                decoded(&self.external(proto, len * width)?)
            }
            (Some(bytes), _) => decoded(&bytes.borrow()),
            (_, DataType::FLOAT) => proto.float_data.iter().map(|&it| it.into()).collect(),
            (_, DataType::DOUBLE) => proto.double_data.clone(),
            (_, DataType::INT64) => proto.int64_data.iter().map(|&it| it as f64).collect(),
            _ => proto.int32_data.iter().map(|it| decode(&it.to_le_bytes())).collect(),
        };
        if values.len() != len {
            return Err(refuse(&format!("has {} values for the shape {sides:?}", values.len())));
        }
        Ok(Tensor::constant(sides, values, is_integer))
    }

    fn external(&mut self, proto: &TensorProto, len: usize) -> Result<Vec<u8>> {
        let field = |key| {
            proto.external_data.iter().find(|it| it.key.as_deref() == Some(key))?.value.as_deref()
        };
        let location = field("location").unwrap_or_default();
        let refuse = |reason| Error::ExternalData { location: location.into(), reason };
        let folder = self.folder.ok_or(refuse("so it must be opened by its path"))?;
        let (outside, path) = (|| refuse("which is outside its own folder"), folder.join(location));
        if !Path::new(location)
            .components()
            .all(|it| matches!(it, Component::Normal(_) | Component::CurDir))
        {
            return Err(outside());
        }
        let failed = |source| Error::File { path: path.clone(), source };
        let real = path.canonicalize().map_err(failed)?;
        if !real.starts_with(folder.canonicalize().map_err(failed)?) {
            return Err(outside());
        } else if !real.is_file() {
            return Err(refuse("which is no ordinary file"));
        }
        let number = |key| {
            field(key)
                .map(str::parse::<u64>)
                .transpose()
                .map_err(|_| refuse("at a place that is no number"))
        };
        if number("length")?.is_some_and(|length| length != len as u64) {
            return Err(refuse("with a length that does not fit their shape"));
        }
        let (mut file, mut bytes) = (File::open(real).map_err(failed)?, Vec::new());
        file.seek(SeekFrom::Start(number("offset")?.unwrap_or(0))).map_err(failed)?;
        file.take(len as u64).read_to_end(&mut bytes).map_err(failed)?;
        self.hash.update(&bytes);
        self.files.insert(path);
        if bytes.len() < len { Err(refuse("which ends too early")) } else { Ok(bytes) }
    }
}
