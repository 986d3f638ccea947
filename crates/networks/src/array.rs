//! NumPy's files.

use std::io::{self, Read, Write};

use half::f16;
use npyz::{DType, Deserialize, NpyFile, Order, TypeChar, WriteOptions, WriterBuilder};

use crate::error::{Error, Result};

/// NumPy reads no longer header either.
const LONGEST_HEADER: u64 = 10_012;

/// Real numbers with a shape, as a `.npy` file holds them.
#[derive(Debug, Clone, PartialEq)]
pub struct Array {
    shape: Vec<usize>,
    values: Vec<f32>,
}

impl Array {
    /// Items of this shape, one after another. Each is in row-major order.
    pub fn of_items(shape: &[usize], values: Vec<f32>) -> Result<Self> {
        let len: usize = shape.iter().product();
        match values.len().checked_div(len).filter(|count| count * len == values.len()) {
            Some(count) => Ok(Self { shape: [&[count], shape].concat(), values }),
            None => Err(Error::WrongLength { len: values.len(), shape: shape.to_vec() }),
        }
    }

    /// Reads floats, integers or booleans, in either order of bytes and of axes.
    pub fn read_npy(mut reader: impl Read) -> Result<Self> {
        let invalid = |reason: String| Error::InvalidArray { reason };
        let mut start = Vec::new();
        (&mut reader).take(LONGEST_HEADER).read_to_end(&mut start).map_err(Error::Io)?;
        // The parser's time doubles with each bracket that a record nests.
        let len = |width: usize| {
            start.iter().skip(8).take(width).rev().fold(0, |len, &it| len << 8 | usize::from(it))
        };
        let header = if start.get(6) == Some(&1) { 10..10 + len(2) } else { 12..12 + len(4) };
        let is_plain = start
            .get(header)
            .is_some_and(|text| text.iter().filter(|it| b"[({".contains(it)).count() <= 2);
        if start.starts_with(b"\x93NUMPY") && !is_plain {
            return Err(invalid("its header is cut short, or its dtype is a record".into()));
        }
        let file = NpyFile::new(io::BufReader::new(start.as_slice().chain(reader)))
            .map_err(|it| invalid(it.to_string()))?;
        let (shape, order) =
            (Vec::from_iter(file.shape().iter().map(|&it| it as usize)), file.order());
        // The parser's own product wraps around.
        if shape.iter().try_fold(1usize, |len, &side| len.checked_mul(side)).is_none() {
            return Err(invalid(format!("its shape is {shape:?}")));
        }
        let kind = match file.dtype() {
            DType::Plain(kind) => Some((kind.type_char(), kind.size_field())),
            _ => None,
        };
        let values = match kind {
            Some((TypeChar::Float, 2)) => read(file, f16::to_f32),
            Some((TypeChar::Float, 4)) => read(file, |it: f32| it),
            Some((TypeChar::Float, 8)) => read(file, |it: f64| it as f32),
            Some((TypeChar::Bool, _)) => read(file, |it: bool| it.into()),
            Some((TypeChar::Uint, 1)) => read(file, |it: u8| it.into()),
            Some((TypeChar::Uint, 2)) => read(file, |it: u16| it.into()),
            Some((TypeChar::Uint, 4)) => read(file, |it: u32| it as f32),
            Some((TypeChar::Uint, 8)) => read(file, |it: u64| it as f32),
            Some((TypeChar::Int, 1)) => read(file, |it: i8| it.into()),
            Some((TypeChar::Int, 2)) => read(file, |it: i16| it.into()),
            Some((TypeChar::Int, 4)) => read(file, |it: i32| it as f32),
            Some((TypeChar::Int, 8)) => read(file, |it: i64| it as f32),
            _ => return Err(invalid(format!("its dtype is {}", file.dtype().descr()))),
        };
        let values = values.map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => {
                invalid(format!("it ends before it has filled the shape {shape:?}"))
            }
            _ => invalid(error.to_string()),
        })?;
        let values = if order == Order::Fortran { row_major(&shape, &values) } else { values };
        Ok(Self { shape, values })
    }

    /// Writes 32-bit floats, and flushes.
    pub fn write_npy(&self, writer: impl Write) -> io::Result<()> {
        let shape = Vec::from_iter(self.shape.iter().map(|&it| it as u64));
        let mut file =
            WriteOptions::new().default_dtype().shape(&shape).writer(writer).begin_nd()?;
        file.extend(self.values.iter().copied())?;
        file.finish()
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// In row-major order.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// The values, if they are one input of this shape or a batch of them. Axes of length 1 do not count.
    pub fn into_inputs(self, shape: &[usize]) -> Result<Vec<f32>> {
        let is_input = |sides: &[usize]| {
            sides.iter().filter(|&&it| it != 1).eq(shape.iter().filter(|&&it| it != 1))
        };
        match is_input(&self.shape) || self.shape.get(1..).is_some_and(is_input) {
            true => Ok(self.values),
            false => Err(Error::WrongShape { given: self.shape, expected: shape.to_vec() }),
        }
    }
}

/// The vector grows as the values come, whatever the header claims.
fn read<T: Deserialize>(file: NpyFile<impl Read>, convert: fn(T) -> f32) -> io::Result<Vec<f32>> {
    file.data().map_err(io::Error::other)?.map(|it| it.map(convert)).collect()
}

fn row_major(shape: &[usize], values: &[f32]) -> Vec<f32> {
    let source = |mut index: usize| {
        shape.iter().rev().fold(0, |source, &side| {
            let coordinate = index % side;
            index /= side;
            source * side + coordinate
        })
    };
    (0..values.len()).map(|index| values[source(index)]).collect()
}
