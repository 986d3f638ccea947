//! Small ONNX files, field by field. The numbers are those of `onnx.proto`.

use cyclotome_networks::Model;

use crate::noise;

/// Its input is `x`, and each node's output has the node's name.
#[derive(Default, Clone)]
pub struct Graph {
    fields: Vec<u8>,
    last: String,
}

pub fn varint(mut value: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while value >= 128 {
        bytes.push(value as u8 | 128);
        value >>= 7;
    }
    [bytes, vec![value as u8]].concat()
}

fn number(field: u64, value: usize) -> Vec<u8> {
    [varint(field << 3), varint(value as u64)].concat()
}

pub fn nested(field: u64, bytes: impl AsRef<[u8]>) -> Vec<u8> {
    [&varint(field << 3 | 2), &varint(bytes.as_ref().len() as u64), bytes.as_ref()].concat()
}

impl Graph {
    /// Floats, in a batch of any size. A side of 0 is open too.
    pub fn taking(shape: &[usize]) -> Self {
        Self::declaring(1, &[&[0], shape].concat())
    }

    /// An input of this type, and with the batch in its shape.
    pub fn declaring(kind: usize, shape: &[usize]) -> Self {
        let side =
            |&side: &usize| nested(1, if side == 0 { nested(2, "open") } else { number(1, side) });
        let tensor =
            [number(1, kind), nested(2, Vec::from_iter(shape.iter().flat_map(side)))].concat();
        Self {
            fields: nested(11, [nested(1, "x"), nested(2, nested(1, tensor))].concat()),
            last: "x".into(),
        }
    }

    /// A stack of dense layers of these widths, with `activation` between them.
    pub fn perceptron(widths: &[usize], activation: &str) -> Self {
        widths.windows(2).enumerate().fold(Self::taking(&widths[..1]), |graph, (at, sides)| {
            let graph =
                if at == 0 { graph } else { graph.then(activation, &format!("curve{at}"), &[]) };
            let (name, gain) = (format!("w{at}"), (6.0 / sides[0] as f32).sqrt());
            let weights =
                Vec::from_iter(noise(sides[0] * sides[1], at as u64).iter().map(|it| gain * it));
            graph.weights(&name, sides, &weights).then("MatMul", &format!("dense{at}"), &[&name])
        })
    }

    /// A node that reads the last one's output, and then `others`.
    pub fn then(mut self, operator: &str, name: &str, others: &[&str]) -> Self {
        let inputs =
            Vec::from_iter([&*self.last].iter().chain(others).flat_map(|it| nested(1, it)));
        self.fields.extend(nested(
            1,
            [inputs, nested(2, name), nested(3, name), nested(4, operator)].concat(),
        ));
        Self { last: name.into(), ..self }
    }

    pub fn weights(self, name: &str, shape: &[usize], values: &[f32]) -> Self {
        self.tensor(
            name,
            shape,
            nested(9, Vec::from_iter(values.iter().flat_map(|it| it.to_le_bytes()))),
        )
    }

    pub fn external_weights(self, name: &str, shape: &[usize], location: &str) -> Self {
        self.tensor(
            name,
            shape,
            [nested(13, [nested(1, "location"), nested(2, location)].concat()), number(14, 1)]
                .concat(),
        )
    }

    fn tensor(mut self, name: &str, shape: &[usize], data: Vec<u8>) -> Self {
        let sides = Vec::from_iter(shape.iter().flat_map(|&it| number(1, it)));
        self.fields.extend(nested(5, [sides, number(2, 1), nested(8, name), data].concat()));
        self
    }

    pub fn bytes(&self) -> Vec<u8> {
        let graph = [&self.fields[..], &nested(12, nested(1, &self.last))].concat();
        [number(1, 10), nested(7, graph), nested(8, number(2, 20))].concat()
    }

    pub fn model(&self) -> Model {
        Model::from_bytes(&self.bytes()).unwrap()
    }
}
