//! From errors to statuses.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use cyclotome::Error;
use cyclotome::wire::FormatError;

/// A status, and the reason in words.
pub struct Refusal(pub StatusCode, pub String);

/// No error of the library holds a secret or a value, so the client may read it.
impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Format(FormatError::OverLimit { .. }) => StatusCode::PAYLOAD_TOO_LARGE,
            Error::Format(_) | Error::UnreducedWord { .. } => StatusCode::BAD_REQUEST,
            Error::KeyMismatch { .. } => StatusCode::FORBIDDEN,
            Error::OutOfMemory { .. } | Error::NoThread { .. } => StatusCode::SERVICE_UNAVAILABLE,
            Error::DeviceLost { .. }
            | Error::DeviceFailure { .. }
            | Error::BackendsDisagree { .. }
            | Error::Randomness { .. } => StatusCode::INTERNAL_SERVER_ERROR,
            // The object is well formed, and unfit for the computation.
            _ => StatusCode::UNPROCESSABLE_ENTITY,
        };
        Self(status, error.to_string())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, self.1).into_response()
    }
}
