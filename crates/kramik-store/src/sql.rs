//! The small interface that both databases implement, so that each query is written once.
//!
//! Parameters are written `?1`, `?2`. Columns are integers, text or bytes. A query with
//! `ILIKE` is respelt for SQLite, whose plain `LIKE` ignores the case of Latin letters.

use std::borrow::Cow;

use kramik_core::{AccountId, ConversationId, Timestamp};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Result, StoreError};

#[derive(Clone, Debug)]
pub enum Value<'a> {
    Null,
    Integer(i64),
    Text(Cow<'a, str>),
    Bytes(Cow<'a, [u8]>),
}

impl Value<'_> {
    pub fn into_owned(self) -> Value<'static> {
        match self {
            Self::Null => Value::Null,
            Self::Integer(number) => Value::Integer(number),
            Self::Text(text) => Value::Text(text.into_owned().into()),
            Self::Bytes(bytes) => Value::Bytes(bytes.into_owned().into()),
        }
    }
}

pub trait Sql {
    /// Returns the number of rows changed.
    fn execute(&mut self, sql: &str, values: &[Value<'_>]) -> Result<u64>;

    /// Rows are streamed, so a large table takes little memory.
    fn each(
        &mut self,
        sql: &str,
        values: &[Value<'_>],
        take: &mut dyn FnMut(&dyn Row) -> Result<()>,
    ) -> Result<()>;
}

pub trait Row {
    fn width(&self) -> usize;
    fn value(&self, column: usize) -> Result<Value<'_>>;
}

impl dyn Sql + '_ {
    pub fn all<T>(
        &mut self,
        sql: &str,
        values: &[Value<'_>],
        mut read: impl FnMut(&dyn Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        self.each(sql, values, &mut |row| read(row).map(|row| rows.push(row)))?;
        Ok(rows)
    }

    /// For a query that gives one row at most.
    pub fn one<T>(
        &mut self,
        sql: &str,
        values: &[Value<'_>],
        mut read: impl FnMut(&dyn Row) -> Result<T>,
    ) -> Result<Option<T>> {
        let mut found = None;
        self.each(sql, values, &mut |row| read(row).map(|row| found = Some(row)))?;
        Ok(found)
    }

    /// The first column of a query that gives one row at most.
    pub fn scalar<T: FromValue>(&mut self, sql: &str, values: &[Value<'_>]) -> Result<Option<T>> {
        Ok(self.one(sql, values, |row| row.get::<Option<T>>(0))?.flatten())
    }
}

impl dyn Row + '_ {
    pub fn get<T: FromValue>(&self, column: usize) -> Result<T> {
        T::from_value(self.value(column)?).ok_or_else(|| wrong_type(column))
    }

    pub fn json<T: DeserializeOwned>(&self, column: usize) -> Result<T> {
        let Value::Text(text) = self.value(column)? else { return Err(wrong_type(column)) };
        from_json(&text)
    }
}

fn wrong_type(column: usize) -> StoreError {
    StoreError::Corrupt(format!("column {column} holds a value of another type"))
}

pub fn to_json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(|error| StoreError::Corrupt(error.to_string()))
}

pub fn from_json<T: DeserializeOwned>(text: &str) -> Result<T> {
    // serde's own message is left out, because it can quote a customer's text.
    serde_json::from_str(text).map_err(|error| {
        let kind = std::any::type_name::<T>();
        StoreError::Corrupt(format!("a {kind} breaks at column {}", error.column()))
    })
}

/// The parameters of a query.
macro_rules! values {
    ($($value:expr),* $(,)?) => { &[$($crate::sql::ToValue::to_value(&$value)),*] };
}
pub(crate) use values;

pub trait ToValue {
    fn to_value(&self) -> Value<'_>;
}

pub trait FromValue: Sized {
    fn from_value(value: Value<'_>) -> Option<Self>;
}

/// Maps a type to and from one variant of [`Value`].
macro_rules! column_type {
    ($type:ty, $variant:ident, |$it:ident| $to:expr, |$held:ident| $from:expr) => {
        impl ToValue for $type {
            fn to_value(&self) -> Value<'_> {
                let $it = self;
                Value::$variant($to)
            }
        }

        impl FromValue for $type {
            fn from_value(value: Value<'_>) -> Option<Self> {
                if let Value::$variant($held) = value { $from } else { None }
            }
        }
    };
}

column_type!(i64, Integer, |it| *it, |held| Some(held));
column_type!(u32, Integer, |it| i64::from(*it), |held| held.try_into().ok());
column_type!(usize, Integer, |it| *it as i64, |held| held.try_into().ok());
column_type!(Timestamp, Integer, |it| it.millis(), |held| Some(Self::from_millis(held)));
column_type!(ConversationId, Integer, |it| it.0, |held| Some(Self(held)));
column_type!(String, Text, |it| it.into(), |held| Some(held.into_owned()));
column_type!(AccountId, Text, |it| it.as_str().into(), |held| Some(Self::new(held)));
column_type!(bytes::Bytes, Bytes, |it| it[..].into(), |held| Some(held.into_owned().into()));
column_type!([u8; 16], Bytes, |it| it[..].into(), |held| held[..].try_into().ok());

impl ToValue for str {
    fn to_value(&self) -> Value<'_> {
        Value::Text(self.into())
    }
}

impl<T: ToValue + ?Sized> ToValue for &T {
    fn to_value(&self) -> Value<'_> {
        T::to_value(self)
    }
}

impl<T: ToValue> ToValue for Option<T> {
    fn to_value(&self) -> Value<'_> {
        self.as_ref().map_or(Value::Null, T::to_value)
    }
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: Value<'_>) -> Option<Self> {
        if let Value::Null = value { Some(None) } else { T::from_value(value).map(Some) }
    }
}
