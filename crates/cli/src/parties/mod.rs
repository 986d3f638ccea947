//! What the commands of trees and of networks share: a client with data, and a server with a model.

mod client;
mod files;
mod latest_query;
mod server;

use std::io::{self, PipeReader, PipeWriter};
use std::thread;

pub use client::{ClientOptions, KeygenArguments, Party, ReplyOptions, keygen};
pub use files::{MessageError, open, read_json, read_message, read_message_from};
pub use server::QueryOptions;

use crate::failure::Result;

/// Hands keys from a client to a server in this process. A pipe spares a copy of them.
pub fn hand_over<T, E: MessageError + Send + 'static>(
    write: impl FnOnce(PipeWriter) -> std::result::Result<(), E> + Send,
    read: impl FnOnce(&mut PipeReader) -> std::result::Result<T, E>,
) -> Result<T> {
    let (mut reader, writer) = io::pipe()?;
    thread::scope(|scope| {
        let writing = scope.spawn(|| write(writer));
        let keys = read(&mut reader);
        // Whichever side gives up first, the other's error is only its echo.
        let is_cut_short = keys.is_err() && io::Read::read(&mut reader, &mut [0])? == 0;
        drop(reader);
        match writing.join().expect("it does not panic") {
            Err(cause) if is_cut_short => Err(cause.into()),
            _ => Ok(keys?),
        }
    })
}
