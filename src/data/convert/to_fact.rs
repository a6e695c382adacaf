//! A serde serializer that makes the values of an attribute.

use serde::ser::{self, Serialize, Serializer};

use super::Mismatch;
use crate::data::names::{hyphenate, item_name};
use crate::value::{Datum, Fact};

type Outcome<T = Shape> = Result<T, Mismatch>;

pub(super) enum Shape {
    Nothing,
    One(Datum),
    Several(Vec<Shape>),
}

impl Shape {
    fn add_to(self, fact: &mut Fact, attribute: &str) {
        match self {
            Self::Several(items) => {
                items.into_iter().filter_map(Self::into_datum).for_each(|value| fact.push(attribute, value));
            }
            Self::One(value) => fact.push(attribute, value),
            Self::Nothing => {}
        }
    }

    /// Values form a set, so a list inside a list becomes an object with an attribute for each place.
    fn into_datum(self) -> Option<Datum> {
        match self {
            Self::Nothing => None,
            Self::One(value) => Some(value),
            Self::Several(items) => {
                let mut fact = Fact::default();
                items.into_iter().enumerate().for_each(|(place, item)| item.add_to(&mut fact, &item_name(place)));
                Some(fact.into())
            }
        }
    }

    fn tagged(self, variant: &str) -> Self {
        let mut fact = Fact::default();
        self.add_to(&mut fact, &hyphenate(variant));
        Self::One(fact.into())
    }
}

pub(super) struct ToShape;

macro_rules! integers {
    ($($method:ident: $type:ty),*) => {$(
        fn $method(self, number: $type) -> Outcome {
            let too_large = |_| Mismatch::new(format!("{number} does not fit in a signed 64-bit integer"));
            i64::try_from(number).map(|number| Shape::One(number.into())).map_err(too_large)
        }
    )*};
}

impl Serializer for ToShape {
    type Ok = Shape;
    type Error = Mismatch;
    type SerializeSeq = List;
    type SerializeTuple = Object;
    type SerializeTupleStruct = Object;
    type SerializeTupleVariant = Object;
    type SerializeMap = Object;
    type SerializeStruct = Object;
    type SerializeStructVariant = Object;

    integers!(serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64, serialize_i128: i128);
    integers!(serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64, serialize_u128: u128);

    fn serialize_bool(self, truth: bool) -> Outcome {
        Ok(Shape::One(truth.into()))
    }

    fn serialize_f32(self, number: f32) -> Outcome {
        self.serialize_f64(Datum::from(number).as_f64().unwrap_or(number.into()))
    }

    fn serialize_f64(self, number: f64) -> Outcome {
        let finite = number.is_finite().then_some(Shape::One(number.into()));
        finite.ok_or_else(|| Mismatch::new(format!("{number} is not a finite number")))
    }

    fn serialize_char(self, character: char) -> Outcome {
        Ok(Shape::One(character.into()))
    }

    fn serialize_str(self, text: &str) -> Outcome {
        Ok(Shape::One(text.into()))
    }

    fn serialize_bytes(self, _: &[u8]) -> Outcome {
        Err(Mismatch::new("bytes are not a value; give them as text"))
    }

    fn serialize_none(self) -> Outcome {
        Ok(Shape::Nothing)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Outcome {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Outcome {
        Ok(Shape::Nothing)
    }

    fn serialize_unit_struct(self, _: &str) -> Outcome {
        Ok(Shape::Nothing)
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Outcome {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Outcome {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(self, _: &str, _: u32, variant: &str, value: &T) -> Outcome {
        Ok(value.serialize(self)?.tagged(variant))
    }

    fn serialize_seq(self, _: Option<usize>) -> Outcome<List> {
        Ok(List(Vec::new()))
    }

    fn serialize_tuple(self, _: usize) -> Outcome<Object> {
        Ok(Object::default())
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Outcome<Object> {
        Ok(Object::default())
    }

    fn serialize_tuple_variant(self, _: &str, _: u32, variant: &'static str, _: usize) -> Outcome<Object> {
        Ok(Object { variant: Some(variant), ..Object::default() })
    }

    fn serialize_map(self, _: Option<usize>) -> Outcome<Object> {
        Ok(Object::default())
    }

    fn serialize_struct(self, _: &str, _: usize) -> Outcome<Object> {
        Ok(Object::default())
    }

    fn serialize_struct_variant(self, _: &str, _: u32, variant: &'static str, _: usize) -> Outcome<Object> {
        Ok(Object { variant: Some(variant), ..Object::default() })
    }
}

pub(super) struct List(Vec<Shape>);

impl ser::SerializeSeq for List {
    type Ok = Shape;
    type Error = Mismatch;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Outcome<()> {
        self.0.push(value.serialize(ToShape)?);
        Ok(())
    }

    fn end(self) -> Outcome {
        Ok(Shape::Several(self.0))
    }
}

#[derive(Default)]
pub(super) struct Object {
    fact: Fact,
    variant: Option<&'static str>,
    members: usize,
    /// A map's key, until its value comes.
    key: String,
}

impl Object {
    fn member<T: Serialize + ?Sized>(&mut self, attribute: &str, value: &T) -> Outcome<()> {
        value.serialize(ToShape).map_err(|mismatch| mismatch.within(attribute))?.add_to(&mut self.fact, attribute);
        self.members += 1;
        Ok(())
    }

    fn finish(self) -> Shape {
        let shape = Shape::One(self.fact.into());
        if let Some(variant) = self.variant { shape.tagged(variant) } else { shape }
    }
}

/// Serde has a trait for each of these, and they differ only in how a member gets its name.
macro_rules! compounds {
    ($($trait:ident::$method:ident($object:ident $(, $field:ident)?) => $attribute:expr;)*) => {$(
        impl ser::$trait for Object {
            type Ok = Shape;
            type Error = Mismatch;

            fn $method<T: Serialize + ?Sized>(&mut $object, $($field: &'static str,)? value: &T) -> Outcome<()> {
                $object.member(&$attribute, value)
            }

            fn end(self) -> Outcome {
                Ok(self.finish())
            }
        }
    )*};
}

compounds! {
    SerializeTuple::serialize_element(self) => item_name(self.members);
    SerializeTupleStruct::serialize_field(self) => item_name(self.members);
    SerializeTupleVariant::serialize_field(self) => item_name(self.members);
    SerializeStruct::serialize_field(self, field) => field_name(field);
    SerializeStructVariant::serialize_field(self, field) => field_name(field);
}

/// Only underscores change, so that `#[serde(rename)]` can give any other spelling.
fn field_name(field: &str) -> String {
    let words = field.trim_start_matches('_');
    field[..field.len() - words.len()].to_owned() + &words.trim_end_matches('_').replace('_', "-")
}

impl ser::SerializeMap for Object {
    type Ok = Shape;
    type Error = Mismatch;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Outcome<()> {
        self.key = match key.serialize(ToShape)? {
            Shape::One(key) if key.as_object().is_none() => key.to_string(),
            _ => return Err(Mismatch::new("the keys of a map must be text or numbers")),
        };
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Outcome<()> {
        let key = std::mem::take(&mut self.key);
        self.member(&key, value)
    }

    fn end(self) -> Outcome {
        Ok(self.finish())
    }
}
