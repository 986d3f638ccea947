//! A look at the lengths in a file. The parser allocates whatever one claims, and follows any depth.

/// Far more than a model has whose operators are all supported.
const DEEPEST: usize = 32;

/// Those of `onnx.proto` that the parser enters.
#[derive(Clone, Copy)]
enum Message {
    Model,
    Graph,
    Node,
    Attribute,
    Tensor,
    ValueInfo,
    Type,
    Sequence,
    TensorType,
    Shape,
    /// It holds only numbers and text.
    Flat,
}

impl Message {
    fn at(self, field: u64) -> Option<Self> {
        use Message::*;
        Some(match (self, field) {
            (Model, 7) | (Attribute, 6) => Graph,
            (Graph, 1) => Node,
            (Node, 5) => Attribute,
            (Graph, 5) | (Attribute, 5) => Tensor,
            (Graph, 11..=13) => ValueInfo,
            (ValueInfo, 2) | (Sequence, 1) => Type,
            (Type, 4) => Sequence,
            (Type, 1) => TensorType,
            (TensorType, 2) => Shape,
            (Model, 8 | 14) | (Tensor, 13) | (Shape, 1) => Flat,
            _ => return None,
        })
    }
}

/// Whether every field lies within its message.
pub fn is_sound(model: &[u8]) -> bool {
    walk(model, Message::Model, 0).is_some()
}

fn walk(mut bytes: &[u8], message: Message, depth: usize) -> Option<()> {
    while !bytes.is_empty() && depth < DEEPEST {
        let tag = varint(&mut bytes)?;
        let len = match tag & 7 {
            0 => varint(&mut bytes).map(|_| 0)?,
            1 => 8,
            2 => usize::try_from(varint(&mut bytes)?).ok()?,
            5 => 4,
            _ => return None,
        };
        if let (field, Some(inner), 2) = (bytes.split_off(..len)?, message.at(tag >> 3), tag & 7) {
            walk(field, inner, depth + 1)?;
        }
    }
    bytes.is_empty().then_some(())
}

fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let len = bytes.iter().take(10).position(|&it| it < 128)? + 1;
    Some(
        bytes.split_off(..len)?.iter().rev().fold(0, |value, &it| value << 7 | u64::from(it & 127)),
    )
}
