//! The questions that a shop's rules had no answer to.

use kramik_core::ConversationId;
use kramik_core::event::CustomerMessage;
use kramik_core::responder::Missed;

use crate::sql::{Sql, to_json, values};
use crate::{Result, Store};

#[derive(Debug, PartialEq)]
pub struct StoredMissed {
    pub id: i64,
    pub conversation: ConversationId,
    pub missed: Missed,
}

impl Store {
    /// The shop's missed questions with an id below `before`, the newest first.
    pub async fn missed(&self, shop: &str, before: i64, limit: usize) -> Result<Vec<StoredMissed>> {
        let select = "SELECT id, conversation, missed_json FROM missed
                      WHERE shop = ?1 AND id < ?2 ORDER BY id DESC LIMIT ?3";
        let shop = shop.to_owned();
        self.read(move |sql| {
            sql.all(select, values![shop, before, limit], |row| {
                Ok(StoredMissed {
                    id: row.get(0)?,
                    conversation: row.get(1)?,
                    missed: row.json(2)?,
                })
            })
        })
        .await
    }

    pub async fn dismiss_missed(&self, shop: &str, ids: Vec<i64>) -> Result<()> {
        let (delete, shop) = ("DELETE FROM missed WHERE id = ?1 AND shop = ?2", shop.to_owned());
        self.write(move |sql| {
            ids.iter().try_for_each(|id| sql.execute(delete, values![id, shop]).map(drop))
        })
        .await
    }
}

pub(super) fn insert(
    sql: &mut dyn Sql,
    conversation: ConversationId,
    missed: &Missed,
) -> Result<()> {
    let insert =
        "INSERT INTO missed (shop, conversation, asked_at, missed_json) VALUES (?1, ?2, ?3, ?4)";
    sql.execute(insert, values![missed.shop, conversation, missed.asked_at, to_json(missed)?])
        .map(drop)
}

/// Deletes the conversation's questions that quote a message which the customer has unsent.
pub(super) fn delete_quoting(
    sql: &mut dyn Sql,
    conversation: ConversationId,
    message: &CustomerMessage,
) -> Result<()> {
    let select = "SELECT id, missed_json FROM missed WHERE conversation = ?1";
    let rows: Vec<(i64, Option<Missed>)> =
        sql.all(select, values![conversation], |row| Ok((row.get(0)?, row.json(1).ok())))?;
    for (id, missed) in rows {
        // An unreadable row may quote the message too, and must not make the webhook fail.
        if missed.is_none_or(|missed| quotes(&missed, message)) {
            sql.execute("DELETE FROM missed WHERE id = ?1", values![id])?;
        }
    }
    Ok(())
}

fn quotes(missed: &Missed, message: &CustomerMessage) -> bool {
    if !missed.message_ids.is_empty() {
        return message.id.as_ref().is_some_and(|id| missed.message_ids.contains(id));
    }
    // Whole lines are compared, so that unsending "hi" spares a question about shipping.
    let lines = |text: &str| text.trim().lines().map(|line| line.trim().to_owned()).collect();
    let (question, unsent): (Vec<_>, Vec<_>) = (lines(&missed.question), lines(&message.text));
    !unsent.is_empty() && question.windows(unsent.len()).any(|run| run == unsent)
}
