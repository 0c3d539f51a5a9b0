//! Tests of the catalogue readers from outside, on small model-written files.

mod any_input;
mod columns;
mod corpus;
mod exports;
mod listing;
mod meta_feed;
mod options;
mod plain_sheet;
mod shopify;
mod woocommerce;
mod workbook;
