//! The matcher, on pictures made as customers' phones make them.

mod corpus;
mod drawn;
mod phone;
