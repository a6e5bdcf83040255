//! One file for each way of writing a document or its tables. Each escapes all text.

pub mod csv;
pub mod html;
pub mod latex;
pub mod markdown;
