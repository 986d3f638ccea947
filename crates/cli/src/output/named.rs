//! A reader or writer whose errors say which file failed.

use std::io::{self, Read, Write};

pub struct Named<T> {
    inner: T,
    subject: String,
}

impl<T> Named<T> {
    /// `subject` is such as "cannot read x".
    pub fn new(inner: T, subject: String) -> Self {
        Self { inner, subject }
    }

    fn name(&self, error: io::Error) -> io::Error {
        io::Error::new(error.kind(), format!("{}: {error}", self.subject))
    }
}

impl<T: Read> Read for Named<T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner.read(buffer).map_err(|error| self.name(error))
    }
}

impl<T: Write> Write for Named<T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.inner.write(bytes).map_err(|error| self.name(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush().map_err(|error| self.name(error))
    }
}
