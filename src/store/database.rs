//! Opening the SQLite file: making sure that it is ours, locking it, and giving a new one its tables.

use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, OpenFlags, TransactionBehavior};

use super::error::{MemoryFault, OrFault};

/// The version of the format, kept as SQLite's `user_version`.
pub(super) const VERSION: i32 = 1;
/// SQLite's `application_id` for a memory file.
const APPLICATION: i32 = i32::from_be_bytes(*b"Rumi");

/// The connection holds the file's lock until it is dropped.
pub(super) fn open(path: &Path) -> Result<Connection, MemoryFault> {
    // SQLite gives a meaning of its own to names such as `:memory:`, but not to absolute paths.
    let path = std::path::absolute(path).map_err(|_| MemoryFault::Access("that is not a file name".to_owned()))?;
    inspect(&path)?;
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut connection = Connection::open_with_flags(&path, flags).or_fault()?;
    if connection.is_readonly("main").or_fault()? {
        return Err(MemoryFault::Access("it is read-only, so nothing learned could be saved".to_owned()));
    }
    connection.busy_timeout(Duration::ZERO).or_fault()?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Exclusive).or_fault()?;
    // Only now that the lock is won is it kept, or two runs that start together could each keep the other out.
    transaction.execute_batch("PRAGMA locking_mode = EXCLUSIVE; PRAGMA trusted_schema = OFF").or_fault()?;
    let header = header(&transaction).or_fault()?;
    let tables: i64 = transaction.query_row("SELECT count(*) FROM sqlite_schema", [], |row| row.get(0)).or_fault()?;
    if (header, tables) == ((0, 0), 0) {
        let stamp = format!("PRAGMA application_id = {APPLICATION}; PRAGMA user_version = {VERSION};");
        transaction.execute_batch(&(stamp + include_str!("schema.sql"))).or_fault()?;
    } else {
        accept(header)?;
    }
    transaction.commit().or_fault()?;
    Ok(connection)
}

/// Refuses what is not ours before SQLite may write to it: merely opening a database can replay its journal.
///
/// The look goes through SQLite, because closing any other handle on the file would drop this process's locks on it.
fn inspect(path: &Path) -> Result<(), MemoryFault> {
    match path.metadata() {
        Ok(found) if found.is_dir() => Err(MemoryFault::Access("it is a folder".to_owned())),
        Ok(found) if !found.is_file() => Err(MemoryFault::Foreign),
        Ok(found) if found.len() > 0 => {
            let bytes = path.as_os_str().as_encoded_bytes();
            let escaped: String = bytes.iter().map(|byte| format!("%{byte:02x}")).collect();
            let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
            let connection = Connection::open_with_flags(format!("file:{escaped}?immutable=1"), flags).or_fault()?;
            match header(&connection).or_fault() {
                // A save that was cut short looks like this, until its journal is rolled back.
                Err(MemoryFault::Damaged(_)) => Ok(()),
                header => accept(header?),
            }
        }
        Err(_) if path.parent().is_some_and(|folder| !folder.is_dir()) => {
            Err(MemoryFault::Access("its folder does not exist".to_owned()))
        }
        _ => Ok(()),
    }
}

fn header(connection: &Connection) -> rusqlite::Result<(i32, i32)> {
    let read = |name| connection.pragma_query_value(None, name, |row| row.get(0));
    Ok((read("application_id")?, read("user_version")?))
}

fn accept(header: (i32, i32)) -> Result<(), MemoryFault> {
    match header {
        (APPLICATION, VERSION) => Ok(()),
        (APPLICATION, version) if version > VERSION => Err(MemoryFault::Newer(version.unsigned_abs().into())),
        (APPLICATION, version) => Err(MemoryFault::Damaged(format!("there is no format {version}"))),
        _ => Err(MemoryFault::Foreign),
    }
}
