//! Reads Python 2's binary pickles as plain data. A call is recorded and never made.

use std::collections::HashMap;

use crate::io::read::{Fault, ensure, fault, shown};
use crate::limits;

/// A value on the pickle machine's stack. Containers are shared and may hold themselves, so they live in an arena.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Value<'a> {
    None,
    /// Booleans are 0 and 1, as in Python.
    Int(i32),
    /// A string, or the name of a global.
    Bytes(&'a [u8]),
    Object(usize),
}

/// A tuple, a list, a dictionary (keys and values in turn) or the result of a call.
struct Object<'a> {
    items: Vec<Value<'a>>,
    state: Value<'a>,
}

/// A parsed pickle.
#[derive(Default)]
pub(super) struct Pickle<'a> {
    objects: Vec<Object<'a>>,
    stack: Vec<Value<'a>>,
    marks: Vec<usize>,
    memo: HashMap<i32, Value<'a>>,
    rest: &'a [u8],
}

const GLOBALS: [&[u8]; 6] = [
    b"scipy.sparse.csr\ncsr_matrix\n",
    b"numpy.core.multiarray\n_reconstruct\n",
    b"numpy\nndarray\n",
    b"numpy\ndtype\n",
    b"collections\ndefaultdict\n",
    b"__builtin__\nlist\n",
];

const PROTO: u8 = 0x80;
const STOP: u8 = b'.';
const MARK: u8 = b'(';
const GLOBAL: u8 = b'c';
const REDUCE: u8 = b'R';
const NEWOBJ: u8 = 0x81;
const BUILD: u8 = b'b';
const NONE: u8 = b'N';
const NEWTRUE: u8 = 0x88;
const NEWFALSE: u8 = 0x89;
const BININT: u8 = b'J';
const BININT1: u8 = b'K';
const BININT2: u8 = b'M';
const BINSTRING: u8 = b'T';
const SHORT_BINSTRING: u8 = b'U';
const BINPUT: u8 = b'q';
const LONG_BINPUT: u8 = b'r';
const BINGET: u8 = b'h';
const LONG_BINGET: u8 = b'j';
const EMPTY_TUPLE: u8 = b')';
const EMPTY_LIST: u8 = b']';
const EMPTY_DICT: u8 = b'}';
const TUPLE: u8 = b't';
const TUPLE1: u8 = 0x85;
const TUPLE3: u8 = 0x87;
const APPEND: u8 = b'a';
const APPENDS: u8 = b'e';
const SETITEM: u8 = b's';
const SETITEMS: u8 = b'u';

impl<'a> Pickle<'a> {
    /// The pickle and the value at its root.
    pub fn parse(bytes: &'a [u8]) -> Result<(Self, Value<'a>), Fault> {
        let rest = bytes.strip_prefix(&[PROTO, 2]).ok_or_else(|| fault!("is not a pickle of protocol 2"))?;
        let (mut pickle, mut steps) = (Self { rest, ..Self::default() }, 0);
        loop {
            steps = limits::PICKLE_STEPS.check(steps + 1)?;
            match pickle.take(1)?[0] {
                STOP => return pickle.top().map(|root| (pickle, root)),
                opcode => pickle.step(opcode)?,
            }
        }
    }

    /// The contents of a container.
    pub fn items(&self, value: Value<'a>) -> Option<&[Value<'a>]> {
        if let Value::Object(at) = value { Some(&self.objects[at].items) } else { None }
    }

    /// The contents of what Python would pass to an object's `__setstate__`.
    pub fn state(&self, value: Value<'a>) -> Option<&[Value<'a>]> {
        if let Value::Object(at) = value { self.items(self.objects[at].state) } else { None }
    }

    fn step(&mut self, opcode: u8) -> Result<(), Fault> {
        let value = match opcode {
            NONE => Value::None,
            NEWTRUE | NEWFALSE => Value::Int((opcode == NEWTRUE).into()),
            BININT1 => Value::Int(self.integer(1)?),
            BININT2 => Value::Int(self.integer(2)?),
            BININT => Value::Int(self.integer(4)?),
            SHORT_BINSTRING | BINSTRING => {
                let length = self.integer(if opcode == BINSTRING { 4 } else { 1 })?;
                Value::Bytes(self.take(length as usize)?)
            }
            GLOBAL => self.global()?,
            BINGET | LONG_BINGET => {
                let key = self.integer(if opcode == BINGET { 1 } else { 4 })?;
                *self.memo.get(&key).ok_or_else(damaged)?
            }
            EMPTY_TUPLE | EMPTY_LIST | EMPTY_DICT => self.object(Vec::new()),
            TUPLE1..=TUPLE3 => self.pop(usize::from(opcode - TUPLE1) + 1).map(|items| self.object(items))?,
            TUPLE => self.pop_to_mark().map(|items| self.object(items))?,
            // A NumPy type is told by its first argument, so that is where its name is kept.
            REDUCE | NEWOBJ => {
                let call = self.pop(2)?;
                let name = self.items(call[1]).and_then(<[_]>::first).copied().filter(|_| call[0] == DTYPE);
                self.object(Vec::from_iter(name))
            }
            _ => return self.update(opcode),
        };
        self.stack.push(value);
        Ok(())
    }

    /// The instructions that make no new value.
    fn update(&mut self, opcode: u8) -> Result<(), Fault> {
        match opcode {
            MARK => {
                self.marks.push(self.stack.len());
                limits::PICKLE_DEPTH.check(self.marks.len())?;
            }
            BINPUT | LONG_BINPUT => {
                let key = self.integer(if opcode == BINPUT { 1 } else { 4 })?;
                self.memo.insert(key, self.top()?);
            }
            APPEND | SETITEM | APPENDS | SETITEMS => {
                let items = match opcode {
                    APPEND => self.pop(1)?,
                    SETITEM => self.pop(2)?,
                    _ => self.pop_to_mark()?,
                };
                self.top_object()?.items.extend(items);
            }
            BUILD => {
                let state = self.pop(1)?[0];
                self.top_object()?.state = state;
            }
            _ => return Err(fault!("has the pickle instruction {opcode:#04x}, which no Planetoid file has")),
        }
        Ok(())
    }

    fn global(&mut self) -> Result<Value<'a>, Fault> {
        let length = self.rest.split_inclusive(|&byte| byte == b'\n').take(2).map(<[u8]>::len).sum();
        let name = self.take(length)?;
        let readable = || shown(&String::from_utf8_lossy(&name[..length.min(99)]).trim_end().replace('\n', "."));
        ensure!(GLOBALS.contains(&name), "asks for the Python object {}, which no Planetoid file does", readable());
        Ok(Value::Bytes(name))
    }

    fn take(&mut self, count: usize) -> Result<&'a [u8], Fault> {
        self.rest.split_off(..count).ok_or_else(|| std::io::Error::from(std::io::ErrorKind::UnexpectedEof).into())
    }

    fn integer(&mut self, bytes: usize) -> Result<i32, Fault> {
        Ok(self.take(bytes)?.iter().rev().fold(0, |number, &byte| number << 8 | i32::from(byte)))
    }

    fn object(&mut self, items: Vec<Value<'a>>) -> Value<'a> {
        self.objects.push(Object { items, state: Value::None });
        Value::Object(self.objects.len() - 1)
    }

    fn top(&self) -> Result<Value<'a>, Fault> {
        self.stack.last().copied().ok_or_else(damaged)
    }

    fn top_object(&mut self) -> Result<&mut Object<'a>, Fault> {
        if let Value::Object(at) = self.top()? { Ok(&mut self.objects[at]) } else { Err(damaged()) }
    }

    fn pop(&mut self, count: usize) -> Result<Vec<Value<'a>>, Fault> {
        let start = self.stack.len().checked_sub(count).ok_or_else(damaged)?;
        Ok(self.stack.drain(start..).collect())
    }

    fn pop_to_mark(&mut self) -> Result<Vec<Value<'a>>, Fault> {
        let count = self.marks.pop().and_then(|mark| self.stack.len().checked_sub(mark));
        self.pop(count.ok_or_else(damaged)?)
    }
}

const DTYPE: Value<'static> = Value::Bytes(GLOBALS[3]);

fn damaged() -> Fault {
    fault!("is a damaged pickle")
}
