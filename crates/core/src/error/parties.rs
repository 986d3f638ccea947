use super::Fingerprint;

super::declare::errors! {
/// Why a step of several parties was refused. Parties count from 1.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum PartyError {
    /// From beginning a run.
    #[error("the parameters are for one owner; choose them with `parties`")]
    NotShared,
    /// From beginning a run.
    #[error("a threshold of {threshold} is out of range: the choice is 2 to {parties}")]
    InvalidThreshold {
        /// As given.
        threshold: usize,
        /// Those of the parameters.
        parties: usize,
    },
    /// From joining a run, or from naming participants.
    #[error("there is no party {party}: they count from 1 to {parties}")]
    NoSuchParty {
        /// As given. The share at 0 would be the secret.
        party: usize,
        /// Those of the parameters.
        parties: usize,
    },
    /// From naming participants, or from collecting shares.
    #[error("party {party} occurs twice")]
    Duplicate {
        /// Its number.
        party: usize,
    },
    /// From naming participants.
    #[error("the threshold is {threshold} parties, and the participants are {given}")]
    TooFewParticipants {
        /// How many were named.
        given: usize,
        /// That of the run.
        threshold: usize,
    },
    /// From answering a request that names only others.
    #[error("party {party} is not among the participants")]
    NotAParticipant {
        /// Its number.
        party: usize,
    },
    /// From collecting shares.
    #[error("the share of party {party} is missing")]
    MissingShare {
        /// The first of those that lack one.
        party: usize,
    },
    /// From collecting shares: one is stale, or belongs elsewhere.
    #[error("the share of party {party} {reason}")]
    ForeignShare {
        /// The sender that it names.
        party: usize,
        /// How it differs from what was expected.
        reason: &'static str,
    },
    /// A party serves one committee, which has its own introduction.
    #[error("party {party} does not belong to the committee {committee}")]
    OtherCommittee {
        /// Its number.
        party: usize,
        /// The one that was given.
        committee: Fingerprint,
    },
    /// From finishing again. A party always deals the same, so one of the two sets is forged.
    #[error("party {party} has finished with other dealt shares, so those or these are forged; begin a new run")]
    OtherDealing {
        /// Its number.
        party: usize,
    },
    /// From opening a party that has not received its dealt shares.
    #[error("party {party} has not finished the founding of its committee")]
    Unfinished {
        /// Its number.
        party: usize,
    },
    /// Shares of one ciphertext under two Lagrange coefficients could reveal the party's secret.
    #[error("party {party} has answered for this ciphertext with the participants {earlier:?}, and never answers with others")]
    OtherParticipants {
        /// Its number.
        party: usize,
        /// Those of its answer.
        earlier: Vec<usize>,
    },
    /// Two shares for one mask would let their noise be averaged away.
    #[error("party {party} has issued another share for this ciphertext or key, and never issues a second")]
    AlreadyAnswered {
        /// Its number.
        party: usize,
    },
    /// The smudging hides no more. Found a new committee, and choose more `decryptions`.
    #[error("party {party} has answered for {answered} ciphertexts, and {more} more would pass the {most} `decryptions` of the parameters")]
    DecryptionsSpent {
        /// Its number.
        party: usize,
        /// So far.
        answered: u64,
        /// The items of the request.
        more: u64,
        /// Those of the parameters.
        most: u32,
    },
    /// From a request on a ciphertext.
    #[error("the ciphertext lacks {bits} bits of room for the parties' smudging; refresh it earlier, or choose the parameters for the whole circuit")]
    NoRoomToSmudge {
        /// Of budget, of precision or of modulus, rounded up.
        bits: u32,
    },
    /// From a request on a ciphertext.
    #[error("the parties cannot take this ciphertext: {reason}")]
    UnsuitableCiphertext {
        /// The cause, and the fix.
        reason: &'static str,
    },
    /// The two processes would not see each other's records.
    #[error("the party is from before a fork; open it from its file in this process")]
    Forked,
    /// A party issues nothing that it could not put on record.
    #[error("the party's file {path:?} cannot be used: {reason}")]
    PartyFile {
        /// As given.
        path: String,
        /// The system's message, or the damage.
        reason: String,
    },
}
}
