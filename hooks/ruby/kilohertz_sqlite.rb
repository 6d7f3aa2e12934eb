# frozen_string_literal: true

# Loaded into an application through RUBYOPT, to tell Kilohertz what it asks of the sqlite3 gem. A fault here ends the
# recording, and never reaches the application. It requires nothing, not even json: Bundler must choose each version.
module KilohertzSqlite
  SPOOL = ENV["KILOHERTZ_SPOOL"]
  TELLS_STARTS = ENV["KILOHERTZ_SPOOL_STARTS"] == "1"
  PRAGMAS = %w[journal_mode synchronous busy_timeout foreign_keys cache_size mmap_size temp_store wal_autocheckpoint].freeze
  ROWS_IN_TRANSACTION = 20
  LONGEST_CELL = 100
  LONGEST_VALUE = 2**20
  MOST_SPOOLED_BYTES = 2**25
  ESCAPES = (0..31).to_h { |code| [code.chr, format("\\u%04x", code)] }.merge('"' => '\\"', "\\" => "\\\\").freeze

  @is_on = true

  class << self
    def guarded
      yield if @is_on
    rescue StandardError => e
      stop(e)
      nil
    end

    def stop(error)
      @is_on = false
      # The recorder removes its folder as it ends.
      return if error.is_a?(Errno::ENOENT)

      File.write(File.join(SPOOL, "#{error.is_a?(Errno::EFBIG) ? "EBEHIND" : error.class.name[/\w+\z/]}.stopped"), "")
    rescue SystemCallError
      warn "Kilohertz has stopped recording this process: #{error.message}"
    end

    def json(value)
      case value
      when String then "\"#{value.encode("UTF-8", invalid: :replace, undef: :replace).gsub(/["\\\x00-\x1f]/, ESCAPES)}\""
      when Integer, true, false then value.to_s
      when Float then value.finite? ? value.to_s : "null"
      when Array then "[#{value.map { |each| json(each) }.join(",")}]"
      when Hash then "{#{value.map { |name, each| "#{json(name.to_s)}:#{json(each)}" }.join(",")}}"
      else "null"
      end
    end

    # The gem takes a string of bytes for a blob.
    def plain(value, longest)
      return value unless value.is_a?(String)
      return if value.bytesize > longest

      value.encoding == Encoding::BINARY || value.is_a?(SQLite3::Blob) ? { hex: value.unpack1("H*") } : value.dup
    end

    # Nothing waits in a buffer or stays open, since a worker may fork or be killed.
    def tell(line)
      text = "#{json(line)}\n"
      File.open("#{SPOOL}/#{Process.pid}.lines", "ab", 0o600) do |file|
        raise Errno::ENOSPC if file.syswrite(text) < text.bytesize
        raise Errno::EFBIG if file.size > MOST_SPOOLED_BYTES
      end
    end

    def now_ms
      Process.clock_gettime(Process::CLOCK_REALTIME, :float_millisecond)
    end
  end

  # What is known of one connection.
  class Heard
    attr_reader :id
    attr_accessor :is_asking

    def initialize(database)
      @database = database
      @id = "#{Process.pid}.#{database.object_id}"
      KilohertzSqlite.tell(type: "open", connection: id, at: KilohertzSqlite.now_ms.round, process: Process.pid,
                           thread: Thread.current.object_id, driver: "Ruby sqlite3", database: database.filename.to_s)
    end

    # Asked once the schema has been read, when a pragma takes no lock, and the application has set its own.
    def tell_settings(sql)
      return if @has_settings || !sql.b.match?(/\b(from|into|update)\b/i)

      @has_settings = @is_asking = true
      settings = PRAGMAS.to_h { |name| [name, @database.get_first_value("PRAGMA #{name}").to_s] }
      waited_ms = @database.instance_variable_get(:@kilohertz_busy_ms)
      settings["busy_timeout"] = waited_ms.to_s if waited_ms
      KilohertzSqlite.tell(type: "settings", connection: id, settings: settings)
    rescue SQLite3::Exception
      nil # The application's authorizer forbids them.
    ensure
      @is_asking = false
    end
  end

  # One execution of a statement.
  class Run
    def initialize(database, sql, values, protocol, prepared_ms = 0)
      @database = database
      @heard = database.kilohertz
      @ms = prepared_ms
      @rows = 0
      @result = []
      @line = { type: "statement", connection: @heard.id, thread: Thread.current.object_id,
                at: (KilohertzSqlite.now_ms - prepared_ms).round(3), sql: sql, protocol: protocol }
      if values.any? { |_, value| value.is_a?(String) && value.bytesize > LONGEST_VALUE }
        @line[:cut] = true
      elsif values.any?
        plain = values.transform_values { |value| KilohertzSqlite.plain(value, LONGEST_VALUE) }
        @line[:values] = plain.keys.all?(Integer) ? (1..plain.keys.max).map { |at| plain[at] } : plain
      end
      KilohertzSqlite.tell(@line.merge(type: "start")) if TELLS_STARTS
    end

    def timed
      start_ms = KilohertzSqlite.now_ms
      answer = yield
      @ms += KilohertzSqlite.now_ms - start_ms
      answer
    rescue SQLite3::Exception => e
      @ms += KilohertzSqlite.now_ms - start_ms
      code = e.is_a?(SQLite3::BusyException) ? "SQLITE_BUSY" : e.code.to_s
      finish(error: { code: code, message: e.message })
      raise
    end

    def take(row, statement)
      @rows += 1
      return if @rows > 1 && (@rows > ROWS_IN_TRANSACTION || !@database.transaction_active?)

      @line[:columns] ||= statement.columns
      @result << row.map { |value| KilohertzSqlite.plain(value, LONGEST_CELL) }
    end

    def outcome(statement)
      return @rows > 0 ? { rows: @rows, result: @result } : { rows: 0 } if statement.column_count > 0

      case @line[:sql].b
      when /\A\s*(insert|replace)\b/i then { rows: @database.changes, rowid: @database.last_insert_row_id }
      when /\A\s*(update|delete|with)\b/i then { rows: @database.changes }
      else {}
      end
    end

    def finish(outcome)
      line = @line
      @line = nil
      KilohertzSqlite.guarded do
        KilohertzSqlite.tell(line.merge(outcome, ms: @ms.clamp(0..).round(3))) if line
        @heard.tell_settings(line[:sql]) if line && outcome[:rows]
      end
    end

    def finished?
      @line.nil?
    end
  end

  module Database
    def kilohertz
      @kilohertz ||= Heard.new(self)
    end

    # Rails waits for a lock in Ruby, so no pragma shows for how long.
    def busy_handler_timeout=(milliseconds)
      super
      @kilohertz_busy_ms = milliseconds
    end

    def execute_batch2(sql, &block)
      run = KilohertzSqlite.guarded { Run.new(self, sql, {}, "simple") }
      run ? run.timed { super }.tap { run.finish({}) } : super
    end

    def close
      super.tap do
        KilohertzSqlite.guarded { KilohertzSqlite.tell(type: "close", connection: @kilohertz.id) } if @kilohertz
        @kilohertz = nil
      end
    end
  end

  module Statement
    def initialize(database, sql)
      start_ms = KilohertzSqlite.now_ms
      super
      KilohertzSqlite.guarded do
        next if database.kilohertz.is_asking

        @kilohertz = { database: database, sql: sql.delete_suffix(remainder.to_s), values: {}, protocol: "extended",
                       prepared_ms: KilohertzSqlite.now_ms - start_ms }
      end
    rescue SQLite3::Exception => e
      KilohertzSqlite.guarded { Run.new(database, sql, {}, "extended").finish(error: { message: e.message }) }
      raise
    end

    def bind_param(key, value)
      super.tap { @kilohertz[:values][key] = value if @kilohertz }
    end

    def clear_bindings!
      @kilohertz[:values] = {} if @kilohertz
      super
    end

    def step
      run = @kilohertz && !done? && KilohertzSqlite.guarded { kilohertz_run }
      return super unless run

      run.timed { super }.tap { |row| row ? KilohertzSqlite.guarded { run.take(row, self) } : kilohertz_finish }
    end

    def reset!
      kilohertz_finish
      super
    end

    def close
      kilohertz_finish
      super
    end

    private

    def kilohertz_run
      return @kilohertz_run if @kilohertz_run && !@kilohertz_run.finished?

      @kilohertz_run = Run.new(*@kilohertz.values_at(:database, :sql, :values, :protocol, :prepared_ms))
      @kilohertz.update(protocol: "prepared", prepared_ms: 0)
      @kilohertz_run
    end

    def kilohertz_finish
      run = @kilohertz_run
      @kilohertz_run = nil
      return if run.nil? || run.finished? || @kilohertz[:database].closed?

      KilohertzSqlite.guarded { run.finish(run.outcome(self)) }
    end
  end

  if SPOOL
    name_of = Module.instance_method(:name)
    TracePoint.new(:end) do |trace|
      next unless name_of.bind(trace.self).call == "SQLite3::Database" && trace.self.method_defined?(:execute)

      trace.disable
      Database.remove_method(:busy_handler_timeout=) unless SQLite3::Database.method_defined?(:busy_handler_timeout=)
      SQLite3::Database.prepend(Database)
      SQLite3::Statement.prepend(Statement)
    end.enable
  end
end
