//! The saved forms of values, and of facts outside working memory.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Form, ensure, restore, saved_as, saved_enum, saved_struct};
use crate::program::Episode;
use crate::value::{Datum, Fact, ObjectId, Scene, SceneObject, Symbol, Symbols, Value};

/// Every symbol, in the order of its first mention, which is the order that a learned rule lists attributes in.
#[derive(Serialize, Deserialize)]
pub(crate) struct SymbolsForm {
    of_program: Vec<String>,
    of_agent: Vec<String>,
}

impl SymbolsForm {
    pub fn of(symbols: &Symbols) -> Self {
        let [of_program, of_agent] = symbols.texts().map(|texts| texts.map(str::to_owned).collect());
        Self { of_program, of_agent }
    }

    pub fn restore(self) -> Symbols {
        let mut symbols = Symbols::default();
        self.of_program.iter().for_each(|text| _ = symbols.intern(text));
        symbols.share();
        self.of_agent.iter().for_each(|text| _ = symbols.intern(text));
        symbols
    }
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum SymbolForm {
    Text(String),
    Hidden { hidden: String },
}

saved_as!(impl Symbol => SymbolForm,
    |&symbol, symbols| {
        let text = symbols.text(symbol).to_owned();
        if symbol.is_hidden() { SymbolForm::Hidden { hidden: text } } else { SymbolForm::Text(text) }
    },
    |form, names| match form {
        SymbolForm::Text(text) => names.symbols.find(&text).ok_or_else(|| format!("`{text}` is not among its symbols")),
        SymbolForm::Hidden { hidden } => (0..)
            .map(Symbol::from_index)
            .take_while(|symbol| symbol.is_hidden())
            .find(|&symbol| names.symbols.text(symbol) == hidden)
            .ok_or_else(|| format!("there is no hidden attribute `{hidden}`")),
    },
);

saved_as!(impl ObjectId => [u32; 2],
    |object, _| [object.index, object.generation],
    |[index, generation], _| Ok(Self { index, generation }),
);

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum ValueForm {
    Symbol(SymbolForm),
    Int(i64),
    Float(f64),
    Object(Form<ObjectId>),
    StrictFloat { strict: f64 },
    Unbound,
}

saved_as!(impl Value => ValueForm,
    |&value, symbols| match value {
        Value::Symbol(symbol) => ValueForm::Symbol(symbol.save(symbols)),
        Value::Int(number) => ValueForm::Int(number),
        Value::Float(number) => ValueForm::Float(number),
        Value::StrictFloat(strict) => ValueForm::StrictFloat { strict },
        Value::Object(_) if value == Value::UNBOUND => ValueForm::Unbound,
        Value::Object(object) => ValueForm::Object(object.save(symbols)),
    },
    |form, names| Ok(match form {
        ValueForm::Symbol(symbol) => Value::Symbol(restore(symbol, names)?),
        ValueForm::Int(number) => Value::Int(number),
        ValueForm::Float(number) => Value::Float(number),
        ValueForm::StrictFloat { strict } => Value::StrictFloat(strict),
        ValueForm::Object(object) => Value::Object(restore(object, names)?),
        ValueForm::Unbound => Value::UNBOUND,
    }),
);

saved_struct!(SceneObject as SceneObjectForm { kind: Option<Symbol>, slots: Vec<(Value, Value)> });

saved_as!(impl Scene => Vec<SceneObjectForm>,
    |scene, symbols| scene.objects.save(symbols),
    |form, names| {
        let objects: Vec<SceneObject> = restore(form, names)?;
        let mut values = objects.iter().flat_map(|object| &object.slots).flat_map(|slot| [slot.0, slot.1]);
        let is_whole = values.all(|value| value.as_object().is_none_or(|inner| (inner.index as usize) < objects.len()));
        ensure(is_whole, "an episode refers to an object that it lacks").map(|()| Self { objects })
    },
);

saved_struct!(Episode as EpisodeForm {
    name: Arc<str>, facts: Scene, operator: Scene, outcome: f64, note: Option<Arc<str>>,
});

saved_enum!(Datum as DatumForm { Int(number: i64), Float(number: f64), Text(text: String), Object(fact: Fact) });

#[derive(Serialize, Deserialize)]
pub(crate) struct FactForm {
    kind: String,
    attributes: Vec<(String, DatumForm)>,
}

saved_as!(impl Fact => FactForm,
    |fact, symbols| FactForm {
        kind: fact.kind().to_owned(),
        attributes: fact.attributes().map(|(name, value)| (name.to_owned(), value.save(symbols))).collect(),
    },
    |form, names| form.attributes.into_iter().try_fold(Fact::new(form.kind), |fact, (name, value)| {
        Ok(fact.with(name, restore::<Datum>(value, names)?))
    }),
);
