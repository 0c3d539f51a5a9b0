//! Each product's option values, and the variants that have the values wanted.

use kramik_commerce::catalog::{Catalog, Fact, Product, Variant, VariantOption};

use super::index::Index;
use super::lexicon::LEXICON;
use super::measure::Measure;
use super::phrase::PhraseId;
use super::want::{Kind, Want};
use super::word::Word;

/// One value of one option of a product.
pub(super) struct Value {
    pub option: VariantOption,
    pub phrase: PhraseId,
    /// The phrase's terms, separated by spaces.
    pub terms: String,
    measure: Option<Measure>,
    /// A Shade is no colour by its column's title, but can be by its words.
    has_colour: bool,
}

impl Value {
    pub fn want(&self) -> Want {
        Want {
            kind: Kind::of(&self.option),
            value: self.terms.clone(),
            option: Some(self.option.name.to_lowercase()),
            spellings: vec![self.option.value.clone()],
        }
    }
}

/// What one product can be asked for with.
struct Choices {
    values: Vec<Value>,
    /// The terms of its name, and of the facts that it is called by.
    fixed_terms: Vec<String>,
    has_fixed_colour: bool,
    /// A column gives its one colour, so it comes in no other.
    has_colour_fact: bool,
    /// The amount that all its variants hold, by its name or its facts.
    pack: Option<Measure>,
}

pub(crate) struct Options(Vec<Choices>);

impl Options {
    pub(super) fn new(catalog: &Catalog, index: &mut Index) -> Self {
        let choices = |product: &Product| {
            let mut seen = foldhash::HashSet::default();
            let all = product.variants.iter().flat_map(|variant| &variant.options);
            let values = all.filter(|&option| seen.insert(option)).map(|option| {
                let id = index.add(&option.value);
                let phrase = index.phrase(id);
                let (terms, measure) = (phrase.terms.join(" "), phrase.measure);
                let has_colour = phrase.has_colour;
                Value { option: option.clone(), phrase: id, terms, measure, has_colour }
            });
            let labels = product.facts.iter().filter(|fact| fact.identifies);
            let is_colour = |fact: &Fact| {
                VariantOption { name: fact.name.clone(), value: String::new() }.is_colour()
            };
            let has_colour_fact = labels.clone().any(is_colour);
            let fixed = labels.map(|fact| &fact.value).chain([&product.name]);
            let fixed: Vec<_> = fixed.map(|text| LEXICON.read(text)).collect();
            Choices {
                values: values.collect(),
                fixed_terms: fixed
                    .iter()
                    .flatten()
                    .filter(|it| it.is_colour() || it.is_content())
                    .map(|it| it.term().to_owned())
                    .collect(),
                has_fixed_colour: fixed.iter().flatten().any(Word::is_colour),
                has_colour_fact,
                pack: fixed.iter().find_map(|words| Measure::within(words)),
            }
        };
        Self(catalog.products.iter().map(choices).collect())
    }

    pub(super) fn of(&self, product: usize) -> &[Value] {
        &self.0[product].values
    }

    /// The want for exactly this value of the product.
    pub fn want(&self, product: usize, name: &str, value: &str) -> Option<Want> {
        let is_it = |it: &&Value| it.option.name == name && it.option.value == value;
        self.of(product).iter().find(is_it).map(Value::want)
    }

    /// The wants that all these variants meet, and that set them apart from the product's others.
    pub fn shared(&self, at: usize, product: &Product, variants: &[&Variant]) -> Vec<Want> {
        let options = variants.first().map_or(&[][..], |first| &first.options);
        let is_telling = |option: &&VariantOption| {
            variants.iter().all(|variant| variant.options.contains(option))
                && !product.variants.iter().all(|variant| variant.options.contains(option))
        };
        options
            .iter()
            .filter(is_telling)
            .filter_map(|it| self.want(at, &it.name, &it.value))
            .collect()
    }

    /// The wants with this product's option names. A want can have none, or another product's.
    ///
    /// If several options have the value, as the shell and the lining of "Cotton Cotton" do, it goes
    /// to the first that no earlier want is for.
    pub fn resolve(&self, product: usize, wants: &[Want]) -> Vec<Want> {
        let mut resolved: Vec<Want> = Vec::with_capacity(wants.len());
        for want in wants {
            let values = self.values(product, want);
            let names = values.iter().map(|option| (option.name.to_lowercase(), Kind::of(option)));
            let is_given =
                |name: &String| resolved.iter().any(|it| it.option.as_ref() == Some(name));
            resolved.push(match names.min_by_key(|(name, _)| is_given(name)) {
                Some((name, kind)) => Want { option: Some(name), kind, ..want.clone() },
                None => {
                    let option = self.option_for(product, want).map(|it| it.name.to_lowercase());
                    Want { option, ..want.clone() }
                }
            });
        }
        resolved
    }

    /// The option that a want is a value of, whether or not the product comes with that value.
    fn option_for(&self, product: usize, want: &Want) -> Option<&VariantOption> {
        let values = || self.of(product).iter();
        let is_named = |it: &&Value| want.option.as_ref() == Some(&it.option.name.to_lowercase());
        let value = values().find(is_named).or_else(|| match Measure::parse(&want.value) {
            Some(measure) => {
                values().find(|it| it.measure.is_some_and(|it| it.unit == measure.unit))
            }
            None => {
                values().find(|it| want.kind != Kind::Other && Kind::of(&it.option) == want.kind)
            }
        });
        value.map(|value| &value.option)
    }

    /// The variants that have one wanted value of every option asked about.
    pub fn matching<'a>(
        &self,
        at: usize,
        product: &'a Product,
        wants: &[Want],
    ) -> Vec<&'a Variant> {
        let wants = self.resolve(at, wants);
        let mut variants: Vec<_> = product.variants.iter().collect();
        for group in Want::by_option(&wants) {
            let values: Vec<_> = group.iter().flat_map(|want| self.values(at, want)).collect();
            let absent =
                group.iter().find(|want| want.is_absence()).and_then(|it| it.option.as_ref());
            variants.retain(|variant| {
                let lacks = |name: &String| {
                    variant.options.iter().all(|it| it.name.to_lowercase() != *name)
                };
                values.iter().any(|&value| variant.options.contains(value))
                    || absent.is_some_and(lacks)
            });
        }
        variants
    }

    /// As [`Self::matching`], ignoring wants of a kind that the catalogue does not record.
    pub fn matching_recorded<'a>(
        &self,
        at: usize,
        product: &'a Product,
        wants: &[Want],
    ) -> Vec<&'a Variant> {
        let recorded: Vec<_> = wants.iter().filter(|want| self.knows(at, want)).cloned().collect();
        self.matching(at, product, &recorded)
    }

    /// The product's options that a want names. "Green" is Heather Green only if no plain Green is.
    pub fn values(&self, product: usize, want: &Want) -> Vec<&VariantOption> {
        let unspaced = |text: &str| text.to_lowercase().replace(' ', "");
        let tests: [&dyn Fn(&Value) -> bool; 4] = [
            &|value| want.spellings.contains(&value.option.value),
            &|value| value.terms == want.value,
            // Stored carts and old buttons can hold `1000 ml` where the term is `1l`.
            &|value| {
                value.measure.is_some() && unspaced(&value.option.value) == unspaced(&want.value)
            },
            &|value| want.value.split(' ').all(|term| value.terms.split(' ').any(|it| it == term)),
        ];
        let found = tests.iter().filter(|_| !want.is_absence()).map(|test| {
            self.of(product).iter().filter(|it| test(it)).map(|it| &it.option).collect::<Vec<_>>()
        });
        let mut values = found.into_iter().find(|values| !values.is_empty()).unwrap_or_default();
        let is_named = |option: &&VariantOption| {
            want.option.as_ref().is_some_and(|name| *name == option.name.to_lowercase())
        };
        if values.len() > 1 && values.iter().any(is_named) {
            values.retain(is_named);
        }
        values
    }

    /// Whether the product comes with every option wanted, or always has it.
    pub fn offers(&self, product: usize, wants: &[Want]) -> bool {
        wants
            .iter()
            .all(|want| self.always_has(product, want) || !self.values(product, want).is_empty())
    }

    /// Whether the want is in the product's name or brand, or an amount that its packs add up to.
    pub fn always_has(&self, product: usize, want: &Want) -> bool {
        self.0[product].fixed_terms.contains(&want.value) || self.packs(product, want).is_some()
    }

    /// If the product comes in one amount only, how many of it make the amount wanted, and that amount.
    pub fn packs(&self, product: usize, want: &Want) -> Option<(u32, Measure)> {
        let wanted = Measure::parse(&want.value)?;
        let mut packs = self.measures(product).filter(|pack| pack.unit == wanted.unit);
        let pack = packs.next().filter(|first| packs.all(|other| other == *first))?;
        Some((wanted.packs_of(pack)?, pack))
    }

    /// The amount that every variant holds, if only the sheet's facts give it: `per kg`.
    pub fn unit(product: &Product) -> Option<String> {
        let labels = product.facts.iter().filter(|fact| fact.identifies);
        let is_amount =
            |it: &&String| Measure::within(&LEXICON.read(it)).is_some_and(Measure::is_sold_by);
        let unit = labels.map(|fact| &fact.value).find(is_amount)?;
        Some(if unit.contains([' ', '/']) || unit.contains(char::is_numeric) {
            unit.clone()
        } else {
            format!("per {unit}")
        })
    }

    pub(super) fn measures(&self, product: usize) -> impl Iterator<Item = Measure> {
        self.of(product).iter().filter_map(|value| value.measure).chain(self.0[product].pack)
    }

    /// Whether the catalogue says anything of this want's option for the product.
    pub fn knows(&self, product: usize, want: &Want) -> bool {
        let is_recorded = self.option_for(product, want).is_some()
            || (want.kind == Kind::Colour && self.0[product].has_colour_fact);
        !self.values(product, want).is_empty() || (is_recorded && !self.always_has(product, want))
    }

    pub(super) fn records(&self, product: usize, kind: Kind) -> bool {
        self.of(product).iter().any(|value| {
            Kind::of(&value.option) == kind || (kind == Kind::Colour && value.has_colour)
        }) || (kind == Kind::Colour && self.0[product].has_fixed_colour)
    }
}
