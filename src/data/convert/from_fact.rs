//! A serde deserializer over the values of an attribute.

use serde::de::value::{BorrowedStrDeserializer, SeqDeserializer};
use serde::de::{
    DeserializeSeed, Deserializer, EnumAccess, IntoDeserializer, MapAccess, Unexpected, VariantAccess, Visitor,
};
use serde::forward_to_deserialize_any;

use super::Mismatch;
use crate::data::names::{hyphenate, item_name, skeleton};
use crate::value::{Datum, Fact};

type Converted<T> = Result<T, Mismatch>;
type Names = &'static [&'static str];

/// A field, and its struct's fields, which tell it from the same name in another struct.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Field {
    pub name: &'static str,
    pub among: Names,
}

enum Content<'a> {
    /// The fact that is being read.
    Whole(&'a Fact),
    /// All values of an attribute.
    Set(Vec<&'a Datum>),
    /// One of them.
    Member(&'a Datum),
}

pub(super) struct Values<'a, 'o> {
    content: Content<'a>,
    /// Fields that are given no values, rather than left out, when their attribute is absent.
    offered: &'o [Field],
}

impl<'a, 'o> Values<'a, 'o> {
    pub fn of_fact(fact: &'a Fact, offered: &'o [Field]) -> Self {
        Self { content: Content::Whole(fact), offered }
    }

    fn with(&self, content: Content<'a>) -> Self {
        Self { content, offered: self.offered }
    }

    fn only(&self) -> Converted<&'a Datum> {
        match &self.content {
            Content::Member(value) => Ok(value),
            Content::Set(values) if values.len() == 1 => Ok(values[0]),
            Content::Set(values) if values.is_empty() => Err(Mismatch::new("there is no value")),
            Content::Set(values) => Err(Mismatch::new(format!("expected one value, found {}", values.len()))),
            Content::Whole(_) => Err(Mismatch::new("it needs a struct, a map or an enum")),
        }
    }

    fn object(&self) -> Converted<&'a Fact> {
        if let Content::Whole(fact) = self.content {
            return Ok(fact);
        }
        let value = self.only()?;
        value.as_object().ok_or_else(|| Mismatch::new(format!("expected an object, found `{value}`")))
    }

    fn attributes(&self, fields: Names) -> Converted<Attributes<'a, 'o>> {
        let groups = self.object()?.grouped().into_iter();
        let mut entries: Vec<_> =
            groups.map(|(name, values)| (matching(name, fields), self.with(Content::Set(values)))).collect();
        for field in self.offered.iter().filter(|field| field.among == fields) {
            if entries.iter().all(|(name, _)| *name != field.name) {
                entries.push((field.name, self.with(Content::Set(Vec::new()))));
            }
        }
        entries.reverse();
        Ok(Attributes(entries))
    }

    fn members<V: Visitor<'a>>(&self, values: impl IntoIterator<Item = &'a Datum>, visitor: V) -> Converted<V::Value> {
        SeqDeserializer::new(values.into_iter().map(|value| self.with(Content::Member(value)))).deserialize_any(visitor)
    }

    /// The places of a tuple, or of a list inside a list.
    fn items<V: Visitor<'a>>(&self, length: usize, visitor: V) -> Converted<V::Value> {
        if let Ok(Datum::List(items)) = self.only() {
            return self.members(items, visitor);
        }
        let mut groups = self.object()?.grouped();
        let values = |place| self.with(Content::Set(groups.swap_remove(item_name(place).as_str()).unwrap_or_default()));
        SeqDeserializer::new((0..length).map(values)).deserialize_any(visitor)
    }
}

/// The field or variant that a name spells, or else the name.
fn matching(name: &str, choices: Names) -> &str {
    if choices.is_empty() || choices.contains(&name) {
        return name;
    }
    let wanted = skeleton(name);
    choices.iter().copied().find(|choice| skeleton(choice) == wanted).unwrap_or(name)
}

macro_rules! integers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Converted<V::Value> {
            match self.only()?.as_i64() {
                Some(number) => visitor.visit_i64(number),
                None => self.deserialize_any(visitor),
            }
        }
    )*};
}

macro_rules! single_values {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Converted<V::Value> {
            self.with(Content::Member(self.only()?)).deserialize_any(visitor)
        }
    )*};
}

impl<'a> Deserializer<'a> for Values<'a, '_> {
    type Error = Mismatch;

    integers!(deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128);
    integers!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128);
    single_values!(deserialize_bool deserialize_f32 deserialize_f64);
    forward_to_deserialize_any!(<V: Visitor<'a>> bytes byte_buf identifier);

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Converted<V::Value> {
        match &self.content {
            Content::Whole(_) => self.deserialize_map(visitor),
            Content::Set(values) if values.len() != 1 => self.deserialize_seq(visitor),
            _ => match self.only()? {
                Datum::Int(number) => visitor.visit_i64(*number),
                Datum::Float(number) => visitor.visit_f64(*number),
                Datum::Text(text) if text == "true" || text == "false" => visitor.visit_bool(text == "true"),
                Datum::Text(text) => visitor.visit_borrowed_str(text),
                Datum::Object(_) => self.deserialize_map(visitor),
                Datum::List(items) => self.members(items, visitor),
            },
        }
    }

    /// A number will do, because a column of codes holds both `007` and `100`.
    fn deserialize_str<V: Visitor<'a>>(self, visitor: V) -> Converted<V::Value> {
        match self.only()? {
            Datum::Text(text) => visitor.visit_borrowed_str(text),
            Datum::Object(_) => Err(serde::de::Error::invalid_type(Unexpected::Other("an object"), &visitor)),
            Datum::List(_) => Err(serde::de::Error::invalid_type(Unexpected::Other("a list"), &visitor)),
            number => visitor.visit_string(number.to_string()),
        }
    }

    fn deserialize_string<V: Visitor<'a>>(self, visitor: V) -> Converted<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_char<V: Visitor<'a>>(self, visitor: V) -> Converted<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Converted<V::Value> {
        match &self.content {
            Content::Set(values) if values.is_empty() => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_unit<V: Visitor<'a>>(self, visitor: V) -> Converted<V::Value> {
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Converted<V::Value> {
        visitor.visit_unit()
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Converted<V::Value> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Converted<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Converted<V::Value> {
        match (&self.content, self.only()) {
            (_, Ok(Datum::List(items))) => self.members(items, visitor),
            (Content::Set(values), _) => self.members(values.iter().copied(), visitor),
            _ => self.items(self.object()?.grouped().len(), visitor),
        }
    }

    fn deserialize_tuple<V: Visitor<'a>>(self, length: usize, visitor: V) -> Converted<V::Value> {
        self.items(length, visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'a>>(self, _: &str, length: usize, visitor: V) -> Converted<V::Value> {
        self.items(length, visitor)
    }

    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Converted<V::Value> {
        match &self.content {
            Content::Set(values) if values.is_empty() => visitor.visit_map(Attributes(Vec::new())),
            _ => visitor.visit_map(self.attributes(&[])?),
        }
    }

    fn deserialize_struct<V: Visitor<'a>>(self, _: &str, fields: Names, visitor: V) -> Converted<V::Value> {
        visitor.visit_map(self.attributes(fields)?).map_err(|mut mismatch| {
            if let Some(field) = mismatch.missed.as_mut().filter(|field| field.among.is_empty()) {
                field.among = fields;
            }
            mismatch
        })
    }

    /// The variant is named by a text, by an object's kind, or by an object's only attribute.
    fn deserialize_enum<V: Visitor<'a>>(self, _: &str, variants: Names, visitor: V) -> Converted<V::Value> {
        let (name, content) = match self.only() {
            Ok(Datum::Text(name)) => (name.as_str(), Content::Set(Vec::new())),
            _ => {
                let fact = self.object()?;
                let mut groups = fact.grouped();
                match groups.pop().filter(|_| groups.is_empty() && !variants.contains(&matching(fact.kind(), variants)))
                {
                    Some((name, values)) if variants.contains(&matching(name, variants)) => {
                        (name, Content::Set(values))
                    }
                    _ => (fact.kind(), Content::Whole(fact)),
                }
            }
        };
        visitor.visit_enum(Variant(matching(name, variants), self.with(content)))
    }
}

impl<'a> IntoDeserializer<'a, Mismatch> for Values<'a, '_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// Those still to be read, with the next one last.
struct Attributes<'a, 'o>(Vec<(&'a str, Values<'a, 'o>)>);

impl<'a> MapAccess<'a> for Attributes<'a, '_> {
    type Error = Mismatch;

    fn next_key_seed<K: DeserializeSeed<'a>>(&mut self, seed: K) -> Converted<Option<K::Value>> {
        self.0.last().map(|(name, _)| seed.deserialize(BorrowedStrDeserializer::new(name))).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'a>>(&mut self, seed: V) -> Converted<V::Value> {
        let (name, values) = self.0.pop().ok_or_else(|| Mismatch::new("there is no further attribute"))?;
        seed.deserialize(values).map_err(|mismatch| mismatch.within(&hyphenate(name)))
    }
}

struct Variant<'a, 'o>(&'a str, Values<'a, 'o>);

impl<'a, 'o> EnumAccess<'a> for Variant<'a, 'o> {
    type Error = Mismatch;
    type Variant = Values<'a, 'o>;

    fn variant_seed<V: DeserializeSeed<'a>>(self, seed: V) -> Converted<(V::Value, Self::Variant)> {
        Ok((seed.deserialize(BorrowedStrDeserializer::<Mismatch>::new(self.0))?, self.1))
    }
}

impl<'a> VariantAccess<'a> for Values<'a, '_> {
    type Error = Mismatch;

    fn unit_variant(self) -> Converted<()> {
        Ok(())
    }

    fn newtype_variant_seed<T: DeserializeSeed<'a>>(self, seed: T) -> Converted<T::Value> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'a>>(self, length: usize, visitor: V) -> Converted<V::Value> {
        self.items(length, visitor)
    }

    fn struct_variant<V: Visitor<'a>>(self, fields: Names, visitor: V) -> Converted<V::Value> {
        self.deserialize_struct("", fields, visitor)
    }
}
