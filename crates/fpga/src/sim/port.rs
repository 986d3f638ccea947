//! An AXI4 slave that holds its master to the protocol.
//!
//! It moves at most a beat each way in a cycle. A write reaches memory only with its response.

use std::collections::VecDeque;

use fastrand::Rng;

use super::memory::Memory;
use super::model::{Burst, PortInputs, PortOutputs};
use super::stalls::Gate;
use super::{Conditions, Mishap};

const OKAY: u64 = 0;
const SLAVE_ERROR: u64 = 2;
const INCREMENTING: u64 = 1;

/// A burst that is answered from the cycle `due` on.
struct Transfer {
    address: u64,
    words: VecDeque<u64>,
    due: u64,
    response: u64,
}

pub struct Port {
    gates: [Gate; 5],
    random: Rng,
    inputs: PortInputs,
    last_outputs: PortOutputs,
    /// Whether AW, AR and W were valid and not taken in the last cycle.
    waiting: [bool; 3],
    reads: VecDeque<Transfer>,
    write_addresses: VecDeque<Burst>,
    /// The words of each burst, of which the last is still arriving.
    write_data: VecDeque<VecDeque<u64>>,
    writes: VecDeque<Transfer>,
    /// The bursts that were read and written in this run.
    pub bursts: [usize; 2],
}

impl Port {
    pub fn new(random: &mut Rng) -> Self {
        Self {
            gates: std::array::from_fn(|_| Gate::new(random)),
            random: random.fork(),
            inputs: PortInputs::default(),
            last_outputs: PortOutputs::default(),
            waiting: [false; 3],
            reads: VecDeque::new(),
            write_addresses: VecDeque::new(),
            write_data: [VecDeque::new()].into(),
            writes: VecDeque::new(),
            bursts: [0; 2],
        }
    }

    pub fn is_idle(&self) -> bool {
        let has_data = self.write_data.iter().any(|words| !words.is_empty());
        self.reads.len() + self.write_addresses.len() + self.writes.len() == 0 && !has_data
    }

    /// The slave's pins in this cycle. What is not valid is random.
    pub fn drive(&mut self, cycle: u64, conditions: &Conditions) -> PortInputs {
        let [aw, w, b, ar, r] = self.gates.each_mut().map(|it| it.is_open(conditions.stalls));
        let has_data = self.write_data.len() > self.write_addresses.len() + 1;
        let inputs = &mut self.inputs;
        inputs.awready = (aw && (has_data || !conditions.wants_data_first)).into();
        (inputs.wready, inputs.arready) = (w.into(), ar.into());
        if inputs.bvalid == 0 {
            let write = self.writes.front().filter(|it| b && it.due <= cycle);
            inputs.bvalid = write.is_some().into();
            inputs.bresp = write.map_or_else(|| self.random.u64(..4), |it| it.response);
        }
        if inputs.rvalid == 0 {
            let read = self.reads.front().filter(|it| r && it.due <= cycle);
            inputs.rvalid = read.is_some().into();
            (inputs.rdata, inputs.rresp, inputs.rlast) = match read {
                Some(it) => ([it.words[0], it.words[1]], it.response, (it.words.len() == 2).into()),
                None => ([0; 2].map(|_| self.random.u64(..)), self.random.u64(..4), 0),
            };
        }
        *inputs
    }

    /// Makes the handshakes of this cycle, and tells whether there was any.
    pub fn observe(
        &mut self,
        outputs: PortOutputs,
        memory: &mut Memory,
        cycle: u64,
        conditions: &Conditions,
    ) -> Result<bool, String> {
        let (PortOutputs { aw, ar, w, bready, rready }, inputs) = (outputs, self.inputs);
        let last = std::mem::replace(&mut self.last_outputs, outputs);
        let changes = [aw != last.aw, ar != last.ar, w != last.w];
        if self.waiting.into_iter().zip(changes).any(|(waits, changed)| waits && changed) {
            return Err("a channel changed while it was valid and not taken".into());
        }
        let offers =
            [(aw.valid, inputs.awready), (ar.valid, inputs.arready), (w.valid, inputs.wready)];
        self.waiting = offers.map(|(valid, ready)| valid > ready);
        let [takes_aw, takes_ar, takes_w] = offers.map(|(valid, ready)| valid & ready == 1);
        let (gives_b, gives_r) = (inputs.bvalid & bready == 1, inputs.rvalid & rready == 1);
        let due = cycle + conditions.latency;

        if takes_ar {
            let words = memory.words(ar.address, words_of(ar)?)?.to_vec().into();
            let response = self.response(0, Mishap::FailedRead, conditions);
            self.reads.push_back(Transfer { address: ar.address, words, due, response });
        }
        if gives_r {
            self.inputs.rvalid = 0;
            self.reads[0].words.drain(..2);
            self.reads.pop_front_if(|it| it.words.is_empty());
        }
        self.write_addresses.extend(takes_aw.then_some(aw));
        if takes_w {
            if w.strobes != 0xffff {
                return Err("a beat is not written whole".into());
            }
            let arriving = self.write_data.len() - 1;
            self.write_data[arriving].extend(w.data);
            self.write_data.extend((w.last == 1).then(VecDeque::new));
        }
        if self.write_data.len() > 1
            && let Some(burst) = self.write_addresses.pop_front()
        {
            let words = self.write_data.pop_front().unwrap_or_default();
            if words.len() != words_of(burst)? {
                return Err("WLAST does not end its burst".into());
            }
            let response = self.response(1, Mishap::FailedWrite, conditions);
            self.writes.push_back(Transfer { address: burst.address, words, due, response });
        }
        if gives_b && let Some(Transfer { address, mut words, .. }) = self.writes.pop_front() {
            self.inputs.bvalid = 0;
            memory.words(address, words.len())?.copy_from_slice(words.make_contiguous());
        }
        Ok(takes_aw || takes_ar || takes_w || gives_b || gives_r)
    }

    fn response(
        &mut self,
        side: usize,
        mishap: fn(usize) -> Mishap,
        conditions: &Conditions,
    ) -> u64 {
        self.bursts[side] += 1;
        if conditions.mishap == Some(mishap(self.bursts[side] - 1)) { SLAVE_ERROR } else { OKAY }
    }
}

/// Takes what Vitis asks for: full beats at rising addresses, within 4 KB.
fn words_of(Burst { address, length, size, kind, .. }: Burst) -> Result<usize, String> {
    let bytes = 16 * (length + 1);
    if kind != INCREMENTING || size != 4 || address % 16 != 0 || address % 4096 + bytes > 4096 {
        return Err(format!("the burst at {address:#x} is not legal"));
    }
    Ok(bytes as usize / 8)
}
