//! Validates one change that the owner asks for, and records it in the edits.

use kramik_commerce::catalog::{
    Catalog, MAX_NAME_CHARS, Product, Stock, Variant, parse_count, parse_price,
};
use kramik_commerce::text::{ascii_digit, is_word_char, shorten, single_spaced};
use kramik_commerce::{Currency, StockLedger};

use super::refusal::{Refusal, find_product, gone, require, require_length, require_room};
use super::{AddedFaq, Edits, ProductDraft, StockEdit, VariantEdit, VariantId};
use crate::language::{ChatContext, Intent, Reader, Utterance};

const MAX_FAQS: usize = 500;
const MAX_PHRASINGS: usize = 20;
const MAX_PHRASING_CHARS: usize = 200;
pub const MAX_ANSWER_CHARS: usize = 2_000;
const MAX_ALIASES: usize = 5_000;
pub const MAX_ALIAS_CHARS: usize = 60;
const MAX_POSTS: usize = 5_000;

/// Prices and counts are as typed, and are read like a sheet's cells.
#[derive(Clone, Debug)]
pub enum Change {
    /// With no variant, sets the price of all the product's variants.
    Price {
        product: String,
        variant: Option<String>,
        typed: String,
    },
    SheetPrice(VariantId),
    SoldOut(VariantId),
    /// Brings back what was left before the mark. If nothing was, the stock is no longer counted.
    BackInStock(VariantId),
    /// Sets the stock that is left to sell now.
    Count {
        of: VariantId,
        typed: String,
    },
    /// `questions` has a phrasing on each line.
    SaveFaq {
        replaces: Option<u32>,
        questions: String,
        answer: String,
        /// The one product that the answer is true of.
        product: Option<String>,
    },
    RemoveFaq(u32),
    AddAlias {
        product: String,
        alias: String,
    },
    RemoveAlias {
        product: String,
        alias: String,
    },
    LinkPost {
        post: String,
        product: String,
    },
    UnlinkPost {
        post: String,
    },
    /// With no id, adds a product.
    SaveProduct {
        id: Option<String>,
        draft: ProductDraft,
    },
    /// Deletes a product that was added here, and hides one of the sheet's.
    RemoveProduct(String),
    /// Undoes every edit of a sheet's product but those of its prices and stock.
    ResetProduct(String),
    Switch {
        on: bool,
    },
}

fn find<'a>(sheet: &'a Catalog, id: &VariantId) -> Result<(&'a Product, &'a Variant), Refusal> {
    let product = find_product(sheet, &id.product)?;
    let variant = product.variants.iter().find(|variant| variant.key() == id.variant);
    Ok((product, variant.ok_or_else(gone)?))
}

/// Whether a phrasing can ever match. One made only of words such as "yo" and "price" cannot.
fn can_match(phrasing: &str) -> bool {
    let empty = Catalog::default();
    Reader::new(&empty, &[(&[phrasing.to_owned()], None)])
        .read(&empty, &Utterance::new(phrasing, |_| false), &ChatContext::default())
        .faq
        .is_some()
}

/// A line's short key words with commas between them, or else the line as one question.
fn phrasings(line: &str) -> Vec<String> {
    let pieces: Vec<_> = line.split(',').map(single_spaced).filter(|it| !it.is_empty()).collect();
    let is_key_word =
        |it: &String| it.split(' ').count() <= 3 && !it.contains('?') && can_match(it);
    if pieces.iter().all(is_key_word) { pieces } else { vec![single_spaced(line)] }
}

/// Whether customers say this in any shop, so that it cannot mean one product.
fn is_everyday(alias: &str) -> bool {
    let empty = Catalog::default();
    let reading = Reader::new(&empty, &[]).read(
        &empty,
        &Utterance::new(alias, |_| false),
        &ChatContext::default(),
    );
    let asks = reading
        .intents
        .iter()
        .any(|it| !matches!(it, Intent::Other | Intent::Availability | Intent::Browse));
    let is_small_number = alias.parse::<u32>().is_ok_and(|number| number < 100);
    is_small_number
        || !alias.contains(char::is_whitespace)
            && !alias.contains(char::is_numeric)
            && !reading.names_goods
            && (asks || reading.is_acknowledgement)
}

impl Edits {
    /// Returns the ids of the variant that now has a fresh count, if any: its earlier orders must be
    /// forgotten together with storing the edits.
    pub fn change(
        &mut self,
        change: &Change,
        sheet: &Catalog,
        ledger: &StockLedger,
        currency: &Currency,
    ) -> Result<Vec<VariantId>, Refusal> {
        let mut recounted = Vec::new();
        let (file, sheet) = (sheet, &self.with_products(sheet.clone()));
        match change {
            Change::Price { product, variant, typed } => {
                let price = parse_price(typed.trim(), currency).map_err(Refusal)?;
                let product = find_product(sheet, product)?;
                let is_meant = |it: &&Variant| variant.as_ref().is_none_or(|key| *key == it.key());
                product.variants.iter().find(is_meant).ok_or_else(gone)?;
                for variant in product.variants.iter().filter(is_meant) {
                    self.edit(&VariantId::of(product, variant)).price =
                        Some(price).filter(|&price| price != variant.price);
                }
            }
            Change::SheetPrice(id) => self.edit(id).price = None,
            Change::SoldOut(id) => self.edit_stock(id, find(sheet, id)?.1, |it| it.sold_out = true),
            Change::BackInStock(id) => {
                let (product, variant) = find(sheet, id)?;
                self.edit_stock(id, variant, |edit| {
                    edit.sold_out = false;
                    let unmarked = Variant { stock: edit.figure, ..variant.clone() };
                    if !ledger.stock(product, &unmarked).is_available() {
                        edit.figure = Stock::Uncounted;
                        recounted = VariantId::all_of(product, variant);
                    }
                });
            }
            Change::Count { of, typed } => {
                // A sheet's negative figure means oversold. Typed here, it is a mistake.
                require(!typed.contains(['-', '−']), || "a count cannot be negative".into())?;
                require(!typed.trim().is_empty(), || "the count is empty; fill it in".into())?;
                let figure = Stock::Counted(parse_count(typed.trim()).map_err(Refusal)?);
                let (product, variant) = find(sheet, of)?;
                self.edit_stock(of, variant, |edit| {
                    (edit.figure, edit.sold_out) = (figure, false);
                });
                recounted = VariantId::all_of(product, variant);
            }
            Change::SaveFaq { replaces, questions, answer, product } => {
                product.iter().try_for_each(|id| find_product(sheet, id).map(drop))?;
                self.save_faq(*replaces, questions, answer, product.clone())?;
            }
            Change::SaveProduct { id, draft } => {
                recounted = self.save_product(id.as_deref(), draft, file, ledger, currency)?
            }
            Change::RemoveProduct(id) => self.remove_product(id),
            Change::ResetProduct(id) => self.reset_product(id),
            Change::RemoveFaq(id) => self.faqs.retain(|faq| faq.id != *id),
            Change::AddAlias { product, alias } => {
                self.add_alias(find_product(sheet, product)?, single_spaced(alias))?;
            }
            Change::RemoveAlias { product, alias } => {
                self.aliases.entry(product.clone()).or_default().retain(|known| known != alias);
            }
            Change::LinkPost { post, product } => {
                let post: String = post.trim().chars().map(ascii_digit).collect();
                self.link_post(&post, find_product(sheet, product)?)?
            }
            Change::UnlinkPost { post } => drop(self.posts.remove(post)),
            Change::Switch { on } => self.bot_is_off = !on,
        }
        self.drop_empty();
        Ok(recounted)
    }

    pub(super) fn edit(&mut self, id: &VariantId) -> &mut VariantEdit {
        self.variants.entry(id.product.clone()).or_default().entry(id.variant.clone()).or_default()
    }

    fn edit_stock(&mut self, id: &VariantId, row: &Variant, change: impl FnOnce(&mut StockEdit)) {
        let unedited = StockEdit { sheet: row.stock, figure: row.stock, sold_out: false };
        let slot = &mut self.edit(id).stock;
        change(slot.get_or_insert(unedited));
        slot.take_if(|edit| *edit == unedited);
    }

    fn save_faq(
        &mut self,
        id: Option<u32>,
        questions: &str,
        answer: &str,
        product: Option<String>,
    ) -> Result<(), Refusal> {
        let questions: Vec<_> = questions.lines().flat_map(phrasings).collect();
        require(!questions.is_empty(), || "the question is empty; fill it in".into())?;
        require(questions.len() <= MAX_PHRASINGS, || {
            format!("an answer can have {MAX_PHRASINGS} questions; remove some")
        })?;
        for question in &questions {
            require_length("question", question, MAX_PHRASING_CHARS)?;
            require(can_match(question), || {
                let question = shorten(question, 40);
                format!(
                    "\"{question}\" has no word that sets it apart; add one, such as \"gift wrap\""
                )
            })?;
        }
        let answer = answer.trim().replace("\r\n", "\n");
        require_length("answer", &answer, MAX_ANSWER_CHARS)?;
        let is_replaced = |faq: &AddedFaq| {
            Some(faq.id) == id || faq.questions == questions && faq.product == product
        };
        require_room("answers", self.faqs.iter().filter(|it| !is_replaced(it)).count(), MAX_FAQS)?;
        // An answer keeps its id, so a form that is sent again still finds it.
        let id = id.filter(|&id| id <= self.last_faq_id).or(self
            .faqs
            .iter()
            .find(|it| is_replaced(it))
            .map(|it| it.id));
        self.faqs.retain(|faq| !is_replaced(faq));
        self.last_faq_id += u32::from(id.is_none());
        self.faqs
            .insert(0, AddedFaq { id: id.unwrap_or(self.last_faq_id), questions, answer, product });
        Ok(())
    }

    fn add_alias(&mut self, product: &Product, alias: String) -> Result<(), Refusal> {
        require_length("name", &alias, MAX_ALIAS_CHARS)?;
        require(alias.contains(is_word_char), || "the name needs a letter or a digit".into())?;
        require(!is_everyday(&alias), || {
            format!("customers say \"{alias}\" about other things too; add a word to it")
        })?;
        let is_taken = |(id, known): (&String, &Vec<String>)| {
            *id != product.id && known.iter().any(|it| it.to_lowercase() == alias.to_lowercase())
        };
        require(!self.aliases.iter().any(is_taken), || {
            "another product has that nickname; remove it there first".into()
        })?;
        require_room("names", self.aliases.values().map(Vec::len).sum(), MAX_ALIASES)?;
        let known = self.aliases.entry(product.id.clone()).or_default();
        if !known.iter().any(|known| known.to_lowercase() == alias.to_lowercase()) {
            known.push(alias);
        }
        Ok(())
    }

    fn link_post(&mut self, post: &str, product: &Product) -> Result<(), Refusal> {
        require_length("post's id", post, MAX_NAME_CHARS)?;
        require(!post.contains("://") && !post.contains(char::is_whitespace), || {
            "give the id of the post or ad, such as 1029384756, and not its link or title".into()
        })?;
        let others = self.posts.len() - usize::from(self.posts.contains_key(post));
        require_room("posts", others, MAX_POSTS)?;
        self.posts.insert(post.to_owned(), product.id.clone());
        Ok(())
    }
}
