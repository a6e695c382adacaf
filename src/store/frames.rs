//! The `frames` table, and how what was remembered meets what a program declares.

use indexmap::{IndexMap, IndexSet};
use rusqlite::types::{Value as Cell, ValueRef};
use rusqlite::{Connection, params};
use rustc_hash::FxHashMap;

use super::error::{MemoryFault, OrFault};
use super::json;
use crate::program::Frame;
use crate::value::{Datum, ObjectId, Scene, SceneObject, Symbols, Value};

/// A frame as the table has it.
#[derive(Clone, Debug, PartialEq)]
struct Row {
    parents: String,
    slots: String,
    declared: Option<String>,
}

/// What the table holds, so that a save writes only what has changed. Frames go by their names as source text.
#[derive(Debug, Default)]
pub(super) struct Frames {
    rows: FxHashMap<String, Row>,
    /// The slots of the frames that the program declares.
    declared: FxHashMap<String, String>,
}

impl Frames {
    /// Reads the table, and gives the frames that should replace or join the program's.
    pub fn load(
        connection: &Connection,
        program: &[Frame],
        symbols: &mut Symbols,
    ) -> Result<(Self, Vec<Frame>), MemoryFault> {
        // A frame that is only named as a parent says nothing.
        let program: FxHashMap<_, _> = program.iter().filter(|it| !is_blank(it)).map(|it| (it.name, it)).collect();
        let spell = |frame: &&Frame| (key(frame.name, symbols), json::write_scene(&frame.slots, symbols));
        let mut table = Self { declared: program.values().map(spell).collect(), ..Self::default() };
        let mut frames = Vec::new();
        let query = "SELECT name, parents, slots, declared FROM frames ORDER BY rowid";
        let mut statement = connection.prepare(query).or_fault()?;
        let mut rows = statement.query([]).or_fault()?;
        while let Some(cells) = rows.next().or_fault()? {
            let name = read_name(cells.get_ref(0).or_fault()?, symbols)?;
            let (parents, slots, declared) =
                (cells.get(1).or_fault()?, cells.get(2).or_fault()?, cells.get(3).or_fault()?);
            let (row, key) = (Row { parents, slots, declared }, key(name, symbols));
            let frame = read_frame(name, &row, program.get(&name).copied(), symbols)
                .map_err(|cause| MemoryFault::Damaged(format!("frame `{key}`: {cause}")))?;
            frames.extend(Some(frame).filter(|frame| program.get(&name) != Some(&frame)));
            table.rows.insert(key, row);
        }
        Ok((table, frames))
    }

    /// Writes the frames that have changed, and gives what to do once that is committed.
    pub fn save(
        &self,
        connection: &Connection,
        frames: &[Frame],
        symbols: &Symbols,
    ) -> rusqlite::Result<impl FnOnce(&mut Self) + use<>> {
        let mut upsert = connection.prepare(
            "INSERT INTO frames VALUES (?1, ?2, ?3, ?4)
             ON CONFLICT (name) DO UPDATE SET parents = ?2, slots = ?3, declared = ?4",
        )?;
        let mut written = Vec::new();
        for frame in frames {
            let key = key(frame.name, symbols);
            let old = self.rows.get(&key);
            let row = Row {
                parents: json::write_names(&frame.parents, symbols),
                slots: json::write_scene(&frame.slots, symbols),
                declared: self.declared.get(&key).or(old.and_then(|old| old.declared.as_ref())).cloned(),
            };
            if old != Some(&row) {
                upsert.execute(params![write_name(frame.name, symbols), row.parents, row.slots, row.declared])?;
                written.push((key, row));
            }
        }
        Ok(move |table: &mut Self| table.rows.extend(written))
    }
}

fn is_blank(frame: &Frame) -> bool {
    frame.parents.is_empty() && frame.slots.objects.iter().all(|object| object.slots.is_empty())
}

fn key(name: Value, symbols: &Symbols) -> String {
    Datum::from_value(name.as_whole().map_or(name, Value::Int), symbols).to_source()
}

fn write_name(name: Value, symbols: &Symbols) -> Cell {
    match Datum::from_value(name.as_whole().map_or(name, Value::Int), symbols) {
        Datum::Int(number) => Cell::Integer(number),
        Datum::Float(number) => Cell::Real(number),
        other => Cell::Text(other.to_string()),
    }
}

fn read_name(cell: ValueRef<'_>, symbols: &mut Symbols) -> Result<Value, MemoryFault> {
    match (cell, cell.as_str()) {
        (ValueRef::Integer(number), _) => Ok(Value::Int(number)),
        (ValueRef::Real(number), _) if number.is_finite() => Ok(Value::Float(number)),
        (_, Ok(text)) => Ok(symbols.intern(text).into()),
        _ => Err(MemoryFault::Damaged("the name of a frame is neither text nor a number".to_owned())),
    }
}

fn read_frame(name: Value, row: &Row, program: Option<&Frame>, symbols: &mut Symbols) -> Result<Frame, String> {
    let slots = json::read_scene(&row.slots, symbols)?;
    let Some(program) = program else {
        return Ok(Frame { name, parents: json::read_names(&row.parents, symbols)?, slots });
    };
    let before = row.declared.as_ref().map(|text| json::read_scene(text, symbols)).transpose()?.unwrap_or_default();
    Ok(Frame { name, parents: program.parents.clone(), slots: merge(&before, &program.slots, &slots) })
}

/// A slot that the program has edited since it last declared it is the program's. Any other is as it was stored.
fn merge(before: &Scene, now: &Scene, stored: &Scene) -> Scene {
    let (before, now, mut slots) = (split(before), split(now), split(stored));
    slots.retain(|attribute, slot| now.contains_key(attribute) || before.get(attribute) != Some(slot));
    slots.extend(now.into_iter().filter(|(attribute, slot)| before.get(attribute) != Some(slot)));
    let mut merged = Scene { objects: vec![SceneObject::default()] };
    for slot in slots.into_values() {
        // The holder of the slot is not copied, so its nested objects move by one place less.
        let offset = merged.objects.len() as u32 - 1;
        for (place, mut object) in slot.objects.into_iter().enumerate() {
            relink(&mut object, |link| ObjectId::first(if link.index == 0 { 0 } else { link.index + offset }));
            if place == 0 { merged.objects[0].slots.extend(object.slots) } else { merged.objects.push(object) }
        }
    }
    merged
}

/// Each slot of a frame as a scene of its own, so that slots can be compared.
fn split(frame: &Scene) -> IndexMap<Value, Scene> {
    let mut holders: IndexMap<Value, SceneObject> = IndexMap::new();
    for &slot in frame.objects.first().into_iter().flat_map(|holder| &holder.slots) {
        holders.entry(slot.0).or_default().slots.push(slot);
    }
    let with_nested = |holder: SceneObject| {
        let mut reached = IndexSet::from([ObjectId::first(0)]);
        let mut scene = Scene::default();
        let mut next = Some(holder);
        while let Some(mut object) = next {
            relink(&mut object, |link| ObjectId::first(reached.insert_full(link).0 as u32));
            scene.push(object);
            next = reached.get_index(scene.objects.len()).map(|link| frame.objects[link.index as usize].clone());
        }
        scene
    };
    holders.into_iter().map(|(attribute, holder)| (attribute, with_nested(holder))).collect()
}

fn relink(object: &mut SceneObject, mut replace: impl FnMut(ObjectId) -> ObjectId) {
    for value in object.slots.iter_mut().flat_map(|(attribute, value)| [attribute, value]) {
        if let Value::Object(link) = value {
            *link = replace(*link);
        }
    }
}
