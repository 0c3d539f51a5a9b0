//! One PostgreSQL connection. Its calls block, so it lives on a thread of its own.

use std::collections::HashMap;
use std::error::Error;

use bytes::BytesMut;
use postgres::fallible_iterator::FallibleIterator;
use postgres::types::{IsNull, ToSql, Type, to_sql_checked};
use postgres::{Client, Statement};

use super::PostgresUrl;
use super::errors::{Race, describe, store_error};
use crate::sql::{Row, Sql, Value};
use crate::{Result, StoreError};

/// A node that is paused inside a transaction must lose its locks before it loses its lease.
const SETTINGS: &str =
    "SET idle_in_transaction_session_timeout = '3s'; SET statement_timeout = '30s'";

pub struct Session {
    pub(super) client: Client,
    statements: HashMap<String, Statement>,
    /// Set if the last statement failed in a way that a second attempt may not.
    pub(super) race: Option<Race>,
}

impl Session {
    pub fn connect(url: &PostgresUrl) -> Result<Self> {
        let client = url.config.connect(url.tls.clone()).map_err(|error| store_error(&error))?;
        let mut session = Self { client, statements: HashMap::new(), race: None };
        session.script(SETTINGS)?;
        Ok(session)
    }

    pub fn script(&mut self, statements: &str) -> Result<()> {
        self.client.batch_execute(statements).map_err(|error| self.fail(&error))
    }

    fn prepared(&mut self, sql: &str) -> Result<Statement> {
        if let Some(statement) = self.statements.get(sql) {
            return Ok(statement.clone());
        }
        let statement =
            self.client.prepare(&sql.replace('?', "$")).map_err(|error| self.fail(&error))?;
        self.statements.insert(sql.to_owned(), statement.clone());
        Ok(statement)
    }

    fn fail(&mut self, error: &postgres::Error) -> StoreError {
        self.race = Race::of(error);
        store_error(error)
    }
}

impl Sql for Session {
    fn execute(&mut self, sql: &str, values: &[Value<'_>]) -> Result<u64> {
        let statement = self.prepared(sql)?;
        let values: Vec<_> = values.iter().map(|value| value as _).collect();
        self.client.execute(&statement, &values).map_err(|error| self.fail(&error))
    }

    fn each(
        &mut self,
        sql: &str,
        values: &[Value<'_>],
        take: &mut dyn FnMut(&dyn Row) -> Result<()>,
    ) -> Result<()> {
        let statement = self.prepared(sql)?;
        let read = self.client.query_raw(&statement, values).and_then(|mut rows| {
            while let Some(row) = rows.next()? {
                if let Err(error) = take(&row) {
                    return Ok(Err(error));
                }
            }
            Ok(Ok(()))
        });
        read.map_err(|error| self.fail(&error))?
    }
}

impl Row for postgres::Row {
    fn width(&self) -> usize {
        self.len()
    }

    fn value(&self, column: usize) -> Result<Value<'_>> {
        let value = match *self.columns()[column].type_() {
            Type::INT8 => self.try_get::<_, Option<_>>(column).map(|it| it.map(Value::Integer)),
            Type::INT4 => (self.try_get::<_, Option<i32>>(column))
                .map(|it| it.map(|number| Value::Integer(number.into()))),
            Type::BYTEA => (self.try_get::<_, Option<&[u8]>>(column))
                .map(|it| it.map(|bytes| Value::Bytes(bytes.into()))),
            _ => (self.try_get::<_, Option<&str>>(column))
                .map(|it| it.map(|text| Value::Text(text.into()))),
        };
        Ok(value.map_err(|error| StoreError::Corrupt(describe(&error)))?.unwrap_or(Value::Null))
    }
}

impl ToSql for Value<'_> {
    fn to_sql(
        &self,
        kind: &Type,
        out: &mut BytesMut,
    ) -> std::result::Result<IsNull, Box<dyn Error + Sync + Send>> {
        match self {
            Self::Null => Ok(IsNull::Yes),
            Self::Integer(number) => number.to_sql_checked(kind, out),
            // PostgreSQL's text cannot hold NUL. JSON escapes it, so this changes no stored message.
            Self::Text(text) if text.contains('\0') => {
                text.replace('\0', "\u{fffd}").to_sql_checked(kind, out)
            }
            Self::Text(text) => text.to_sql_checked(kind, out),
            Self::Bytes(bytes) => bytes.to_sql_checked(kind, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}
