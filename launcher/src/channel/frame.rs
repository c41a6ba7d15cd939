//! The broker's wire format, the same on every system: a message is a list of byte strings.
//!
//! A frame is its body's length, then each string as its length and its bytes. Lengths are
//! 32 bits, little-endian. `runtime-go/go/broker_frames.go` holds the other end.

use std::io::{self, Read};

/// Larger than any policy or command line; a larger frame means that the stream is out of step.
const MAX_FRAME: usize = 256 << 20;

pub(crate) type Message = Vec<Vec<u8>>;

pub(crate) fn encode(fields: &[&[u8]]) -> Vec<u8> {
    let size: usize = fields.iter().map(|field| 4 + field.len()).sum();
    let mut frame = Vec::with_capacity(4 + size);
    frame.extend((size as u32).to_le_bytes());
    for field in fields {
        frame.extend((field.len() as u32).to_le_bytes());
        frame.extend(*field);
    }
    frame
}

/// Reads one message and not a byte more. `None` means that the peer is gone.
pub(crate) fn read(stream: &mut impl Read) -> io::Result<Option<Message>> {
    use io::ErrorKind::{BrokenPipe, ConnectionReset, UnexpectedEof};
    match read_body(stream) {
        Ok(body) => decode(&body).map(Some).ok_or_else(malformed),
        Err(error) if matches!(error.kind(), UnexpectedEof | ConnectionReset | BrokenPipe) => {
            Ok(None)
        }
        Err(error) => Err(error),
    }
}

fn read_body(stream: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    stream.read_exact(&mut length)?;
    let length = u32::from_le_bytes(length) as usize;
    if length > MAX_FRAME {
        return Err(malformed());
    }
    let mut body = vec![0; length];
    stream.read_exact(&mut body)?;
    Ok(body)
}

fn decode(mut body: &[u8]) -> Option<Message> {
    let mut fields = Vec::new();
    while !body.is_empty() {
        let (length, rest) = body.split_first_chunk()?;
        let (field, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        fields.push(field.to_vec());
        body = rest;
    }
    Some(fields)
}

pub(crate) fn malformed() -> io::Error {
    let message = "the program sent a malformed request";
    io::Error::new(io::ErrorKind::InvalidData, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_survive_the_trip_one_at_a_time() {
        let stream = [encode(&[b"start", b"", b"\xff\0\n"]), encode(&[])].concat();
        let mut stream = stream.as_slice();
        let first = vec![b"start".to_vec(), vec![], b"\xff\0\n".to_vec()];
        assert_eq!(read(&mut stream).unwrap(), Some(first));
        assert_eq!(read(&mut stream).unwrap(), Some(vec![]));
        assert_eq!(read(&mut stream).unwrap(), None);
    }

    #[test]
    fn a_frame_cut_short_means_the_peer_died() {
        let frame = encode(&[b"start"]);
        for length in 0..frame.len() {
            assert_eq!(read(&mut &frame[..length]).unwrap(), None);
        }
    }

    #[test]
    fn impossible_lengths_are_errors() {
        for frame in [
            &b"\xff\xff\xff\xff"[..],
            b"\x05\0\0\0\x09\0\0\0x",
            b"\x01\0\0\0x",
        ] {
            assert!(read(&mut &frame[..]).is_err(), "{frame:?}");
        }
    }
}
