"""Tells Kilohertz what an application asks of sqlite3. A fault here ends the recording, and never reaches the application.

The module's Connection and Cursor are replaced by subclasses, so the application's own subclasses are heard too.
"""

import _sqlite3
import _thread
import atexit
import errno
import itertools
import json
import os
import re
import sys
import weakref
from time import perf_counter, time

SPOOL = os.environ["KILOHERTZ_SPOOL"]
TELLS_STARTS = os.environ.get("KILOHERTZ_SPOOL_STARTS") == "1"
PRAGMAS = "journal_mode synchronous busy_timeout foreign_keys cache_size mmap_size temp_store wal_autocheckpoint".split()
ROWS_IN_TRANSACTION, LONGEST_CELL, LONGEST_VALUE, MOST_SPOOLED_BYTES = 20, 100, 2**20, 2**25
CACHED_STATEMENTS = 128
BEGINS = re.compile(r"\s*(begin|savepoint)\b", re.I)
INSERTS = re.compile(r"\s*(insert|replace)\b", re.I)
USES_A_TABLE = re.compile(r"\b(from|into|update)\b", re.I)
APPEND = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)

RealConnection, RealCursor, real_connect = _sqlite3.Connection, _sqlite3.Cursor, _sqlite3.connect
encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
numbers = itertools.count(1)
unfinished = weakref.WeakSet()
is_on = True


def stop(error):
    global is_on
    is_on = False
    if isinstance(error, FileNotFoundError):
        return  # The recorder removes its folder as it ends.
    name = errno.errorcode.get(getattr(error, "errno", None), type(error).__name__)
    try:
        os.close(os.open(os.path.join(SPOOL, ("EBEHIND" if name == "EFBIG" else name) + ".stopped"), APPEND))
    except OSError:
        print("Kilohertz has stopped recording this process:", error, file=sys.stderr)


def guarded(work):
    def run(*given):
        try:
            return work(*given) if is_on else None
        except Exception as error:
            stop(error)

    return run


def tell(line):
    """Nothing waits in a buffer or stays open, since a worker may fork, close every file, or leave by os._exit."""
    data = (encode(line) + "\n").encode()
    file = os.open("%s/%d.lines" % (SPOOL, os.getpid()), APPEND, 0o600)
    try:
        if os.write(file, data) < len(data):
            raise OSError(errno.ENOSPC, "no space is left")
        if os.lseek(file, 0, os.SEEK_CUR) > MOST_SPOOLED_BYTES:
            raise OSError(errno.EFBIG, "the recorder is behind")
    finally:
        os.close(file)


def plain(value, longest):
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, str):
        return value if len(value) <= longest else None
    if isinstance(value, float):
        return value if value - value == 0 else None
    if isinstance(value, (bytes, bytearray, memoryview)):
        return {"hex": value.hex()} if len(value) <= longest else None
    return plain(str(value), longest)


def bound(value):
    if not (value is None or type(value) in (int, str, float)):
        value = _sqlite3.adapt(value, _sqlite3.PrepareProtocol, value)
    if isinstance(value, (str, bytes, bytearray, memoryview)) and len(value) > LONGEST_VALUE:
        raise OverflowError
    return plain(value, LONGEST_VALUE)


def cells(row):
    values = row.values() if isinstance(row, dict) else row if isinstance(row, (tuple, list, _sqlite3.Row)) else ()
    return [plain(value, LONGEST_CELL) for value in values]


class Heard:
    """What is known of one connection."""

    def __init__(self, database):
        self.id = "%d.%d" % (os.getpid(), next(numbers))
        self.cached = {}
        self.has_settings = self.is_in_transaction = False
        # Its last statement, while that may have more rows.
        self.reading = None
        name = os.fsdecode(database)
        if name.startswith("file:"):
            name = "" if "mode=memory" in name else __import__("urllib.parse").parse.unquote(name[5:].split("?")[0])
        file = "" if name in ("", ":memory:") else os.path.abspath(name)
        line = {"type": "open", "connection": self.id, "at": round(time() * 1000), "process": os.getpid()}
        tell(dict(line, thread=_thread.get_ident(), driver="Python sqlite3", database=file))

    def tell_settings(self, connection):
        """Asked once the schema has been read, when a pragma takes no lock, and the application has set its own."""
        self.has_settings = True
        cursor, settings = RealCursor(connection), {}
        for name in PRAGMAS:
            try:
                for (value,) in cursor.execute("PRAGMA " + name).fetchall():
                    settings[name] = value.decode() if isinstance(value, bytes) else str(value)
            except _sqlite3.Error:
                break  # The application's authorizer forbids them.
        tell({"type": "settings", "connection": self.id, "settings": settings})


class Statement:
    was_fetched = False

    def __init__(self, connection, sql, values, protocol=None):
        heard = self.heard = connection._kilohertz
        self.pid = os.getpid()
        if heard.reading and not heard.reading.is_iterated:
            heard.reading.end()
        if not protocol:
            protocol = "prepared" if heard.cached.pop(sql, False) else "extended"
            heard.cached[sql] = True
            if len(heard.cached) > CACHED_STATEMENTS:
                del heard.cached[next(iter(heard.cached))]
        self.line = {"type": "statement", "connection": heard.id, "at": round(time() * 1000, 3), "sql": sql}
        self.line.update(thread=_thread.get_ident(), protocol=protocol)
        self.values, self.seconds, self.rows, self.result, self.is_iterated = values, 0, None, [], False
        if TELLS_STARTS:
            tell(dict(self.line, type="start"))

    @guarded
    def ran(self, connection, cursor, seconds, error):
        line, heard, values = self.line, self.heard, self.values
        self.seconds = seconds
        if isinstance(error, (_sqlite3.ProgrammingError, _sqlite3.InterfaceError)):
            return  # The module's own complaint, from before SQLite was asked.
        try:
            if isinstance(values, dict):
                line["values"] = {str(name): bound(value) for name, value in values.items() if re.search("[:@$?]%s(?!\\w)" % re.escape(str(name)), line["sql"])}
            elif len(values):
                line["values"] = [bound(value) for value in values]
        except (OverflowError, TypeError):
            line["cut"] = True
        was_in_transaction, heard.is_in_transaction = heard.is_in_transaction, connection.in_transaction
        # The module begins a transaction unasked.
        if heard.is_in_transaction and not was_in_transaction and line["protocol"] != "simple" and not BEGINS.match(line["sql"]):
            begin = ("BEGIN " + (connection.isolation_level or "")).strip()
            tell({"type": "statement", "connection": heard.id, "at": line["at"], "ms": 0, "sql": begin})
        if error or not cursor:
            return self.end(error)
        if cursor.description:
            self.rows, self.columns = 0, [column[0] for column in cursor.description]
            heard.reading = cursor._kilohertz = self
            unfinished.add(self)
        else:
            if cursor.rowcount >= 0:
                line["rows"] = cursor.rowcount
            if cursor.rowcount > 0 and INSERTS.match(line["sql"]) and cursor.lastrowid:
                line["rowid"] = cursor.lastrowid
            self.end()
        if not heard.has_settings and USES_A_TABLE.search(line["sql"]):
            heard.tell_settings(connection)

    @guarded
    def fetched(self, rows, seconds, is_done):
        self.seconds += seconds
        room = (ROWS_IN_TRANSACTION if self.heard.is_in_transaction else 1) - self.rows
        if room > 0:
            self.result += map(cells, rows[:room])
        self.rows += len(rows)
        if is_done:
            self.end()

    @guarded
    def end(self, error=None):
        line, self.line = self.line, None
        # A child inherits its parent's open reads.
        if line is None or self.pid != os.getpid():
            return
        if self.heard.reading is self:
            self.heard.reading = None
        line["ms"] = round(self.seconds * 1000, 3)
        # One that nobody fetched from has rows that nobody counted.
        if self.was_fetched:
            line["rows"] = self.rows
        if self.result:
            line.update(columns=self.columns, result=self.result)
        if error:
            line["error"] = {"code": getattr(error, "sqlite_errorname", ""), "message": str(error)}
        tell(line)


@guarded
def begin_statement(connection, sql, values, protocol=None):
    if isinstance(sql, str) and getattr(connection, "_kilohertz", None):
        return Statement(connection, sql, values, protocol)


def run(statement, connection, cursor, call, *given):
    if not statement:
        return call(*given)
    start = perf_counter()
    try:
        answer = call(*given)
    except _sqlite3.Error as error:
        statement.ran(connection, cursor, perf_counter() - start, error)
        raise
    statement.ran(connection, cursor, perf_counter() - start, None)
    return answer


def fetching(name, rows_of, is_done):
    call = getattr(RealCursor, name)

    def fetch(self, *given, **named):
        statement = self._kilohertz
        if not statement:
            return call(self, *given, **named)
        statement.was_fetched = True
        statement.is_iterated = name in ("__next__", "fetchmany")
        start = perf_counter()
        try:
            answer = call(self, *given, **named)
        except (StopIteration, _sqlite3.Error) as error:
            statement.seconds += perf_counter() - start
            statement.end(None if isinstance(error, StopIteration) else error)
            raise
        rows = rows_of(answer)
        statement.fetched(rows, perf_counter() - start, is_done or not rows)
        return answer

    return fetch


class Cursor(RealCursor):
    _kilohertz = None

    def _end_statement(self):
        statement, self._kilohertz = self._kilohertz, None
        if statement:
            statement.end()

    __del__ = _end_statement

    def close(self):
        self._end_statement()
        return RealCursor.close(self)

    def execute(self, sql, values=()):
        self._end_statement()
        connection = self.connection
        return run(begin_statement(connection, sql, values), connection, self, RealCursor.execute, self, sql, values)

    def executemany(self, sql, rows):
        self._end_statement()
        connection, running = self.connection, []

        def end(error):
            statement, start, changes = running.pop()
            if statement:
                statement.line["rows"] = connection.total_changes - changes
                statement.ran(connection, None, perf_counter() - start, error)

        # The module asks for the next values once it has run the statement with the last.
        def each(rows):
            for values in rows:
                running.append((begin_statement(connection, sql, values), perf_counter(), connection.total_changes))
                yield values
                end(None)

        try:
            return RealCursor.executemany(self, sql, each(iter(rows)))
        except _sqlite3.Error as error:
            if running:
                end(error)
            raise

    def executescript(self, sql):
        self._end_statement()
        connection = self.connection
        if getattr(connection, "autocommit", -1) == -1 and isinstance(connection, Connection):
            Connection.commit(connection)
        statement = begin_statement(connection, sql, (), "simple")
        return run(statement, connection, None, RealCursor.executescript, self, sql)

    fetchone = fetching("fetchone", lambda row: [] if row is None else [row], False)
    fetchmany = fetching("fetchmany", lambda rows: rows, False)
    fetchall = fetching("fetchall", lambda rows: rows, True)
    __next__ = fetching("__next__", lambda row: [row], False)


class Connection(RealConnection):
    _kilohertz = None

    def __init__(self, database, *given, **named):
        RealConnection.__init__(self, database, *given, **named)
        self._kilohertz = guarded(Heard)(database)

    def cursor(self, factory=Cursor):
        return RealConnection.cursor(self, factory)

    def execute(self, *given):
        return Connection.cursor(self).execute(*given)

    def executemany(self, *given):
        return Connection.cursor(self).executemany(*given)

    def executescript(self, *given):
        return Connection.cursor(self).executescript(*given)

    def _end_transaction(self, sql, call, *given):
        heard = self._kilohertz
        statement = heard and heard.is_in_transaction and begin_statement(self, sql, (), "simple")
        answer = run(statement, self, None, call, self, *given)
        if statement:
            # With autocommit=False the next has begun already, and is told with its first statement.
            heard.is_in_transaction = heard.is_in_transaction and getattr(self, "autocommit", -1) is True
        return answer

    def commit(self):
        return self._end_transaction("COMMIT", RealConnection.commit)

    def rollback(self):
        return self._end_transaction("ROLLBACK", RealConnection.rollback)

    def __exit__(self, kind, error, trace):
        return self._end_transaction("ROLLBACK" if kind else "COMMIT", RealConnection.__exit__, kind, error, trace)

    def close(self):
        RealConnection.close(self)
        heard, self._kilohertz = self._kilohertz, None
        if heard and heard.reading:
            heard.reading.end()
        if heard:
            guarded(tell)({"type": "close", "connection": heard.id, "at": round(time() * 1000)})


def connect(*given, **named):
    # The factory is the sixth.
    if len(given) < 6:
        named.setdefault("factory", Connection)
    return real_connect(*given, **named)


Connection.__module__ = Cursor.__module__ = "sqlite3"
for module in filter(None, map(sys.modules.get, ("_sqlite3", "sqlite3", "sqlite3.dbapi2"))):
    module.Connection, module.Cursor, module.connect = Connection, Cursor, connect
atexit.register(lambda: [statement.end() for statement in list(unfinished)])
