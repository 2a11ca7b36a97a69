package io.rockpool.internal.sql;

import java.util.Arrays;
import java.util.Set;
import java.util.stream.Collectors;

/** The parts of PostgreSQL's vocabulary that the classifier relies on. */
public final class Vocabulary {
  /** Keywords that never name a function unless quoted or qualified. */
  static final Set<String> NEVER_FUNCTIONS =
      of(
          """
          all and any array as asymmetric between bit both case cast char character coalesce
          current_time current_timestamp dec decimal default distinct else except exists extract
          float for from greatest group grouping having in intersect interval lateral leading least
          limit localtime localtimestamp nchar normalize not nullif numeric offset on only or
          overlay placing position returning row select some substring symmetric then time
          timestamp to trailing treat trim union using values varchar variadic when where with
          xmlattributes xmlconcat xmlelement xmlexists xmlforest xmlnamespaces xmlparse xmlpi
          xmlroot xmlserialize xmltable
          """);

  /** Keywords that stand between two operands, and name a function anywhere else. */
  static final Set<String> INFIX = of("escape ilike join like overlaps set");

  /** Other keywords that an expression can follow. */
  static final Set<String> BEFORE_EXPRESSIONS =
      of("by content document first groups next passing range ref rows similar value version zone");

  static final Set<String> SUBQUERIES = of("select table values with");

  /** Built-in functions that leave nothing in the session and run no SQL that they are given. */
  public static final Set<String> HARMLESS_FUNCTIONS =
      of(
          """
          abs acos acosd acosh asin asind asinh atan atan2 atan2d atand atanh cbrt ceil ceiling cos
          cosd cosh cot cotd degrees div erf erfc exp factorial floor gcd lcm ln log log10 min_scale
          mod pi pow power radians random random_normal round scale sign sin sind sinh sqrt tan tand
          tanh trim_scale trunc width_bucket

          ascii bit_count bit_length btrim casefold char_length character_length chr concat concat_ws
          convert convert_from convert_to crc32 crc32c decode encode format get_bit get_byte initcap
          left length lower lpad ltrim md5 octet_length overlay parse_ident position quote_ident
          quote_literal quote_nullable regexp_count regexp_instr regexp_like regexp_match
          regexp_matches regexp_replace regexp_split_to_array regexp_split_to_table regexp_substr
          repeat replace reverse right rpad rtrim set_bit set_byte sha224 sha256 sha384 sha512
          split_part starts_with string_to_array string_to_table strpos substr substring to_ascii
          to_bin to_char to_hex to_number to_oct translate unistr upper

          age clock_timestamp date date_add date_bin date_part date_subtract date_trunc isfinite
          justify_days justify_hours justify_interval make_date make_interval make_time
          make_timestamp make_timestamptz now statement_timestamp timeofday timestamptz timetz
          timezone to_date to_timestamp transaction_timestamp

          any_value array_agg avg bit_and bit_or bit_xor bool_and bool_or corr count covar_pop
          covar_samp cube cume_dist dense_rank every first_value lag last_value lead max min mode
          nth_value ntile percent_rank percentile_cont percentile_disc range_agg range_intersect_agg
          rank regr_avgx regr_avgy regr_count regr_intercept regr_r2 regr_slope regr_sxx regr_sxy
          regr_syy rollup row_number stddev stddev_pop stddev_samp string_agg sum var_pop var_samp
          variance xmlagg

          array_append array_cat array_dims array_fill array_length array_lower array_ndims
          array_position array_positions array_prepend array_remove array_replace array_reverse
          array_sample array_shuffle array_sort array_to_string array_upper cardinality
          generate_series generate_subscripts trim_array unnest

          array_to_json json json_agg json_array json_array_elements json_array_elements_text
          json_array_length json_arrayagg json_build_array json_build_object json_each
          json_each_text json_exists json_extract_path json_extract_path_text json_object
          json_object_agg json_object_keys json_objectagg json_populate_record
          json_populate_recordset json_query json_scalar json_serialize json_strip_nulls json_table
          json_to_record json_to_recordset json_typeof json_value jsonb_agg jsonb_array_elements
          jsonb_array_elements_text jsonb_array_length jsonb_build_array jsonb_build_object
          jsonb_contains jsonb_each jsonb_each_text jsonb_exists jsonb_exists_all jsonb_exists_any
          jsonb_extract_path jsonb_extract_path_text jsonb_insert jsonb_object jsonb_object_agg
          jsonb_object_keys jsonb_path_exists jsonb_path_match jsonb_path_query
          jsonb_path_query_array jsonb_path_query_first jsonb_populate_record
          jsonb_populate_recordset jsonb_pretty jsonb_set jsonb_set_lax jsonb_strip_nulls
          jsonb_to_record jsonb_to_recordset jsonb_typeof row_to_json to_json to_jsonb xmlcomment
          xpath xpath_exists

          daterange int4range int8range isempty lower_inc lower_inf numrange range_merge tsrange
          tstzrange upper_inc upper_inf

          phraseto_tsquery plainto_tsquery setweight to_tsquery to_tsvector ts_headline ts_rank
          ts_rank_cd websearch_to_tsquery

          bool box circle enum_first enum_last enum_range family float4 float8 gen_random_uuid
          hashtext hashtextextended host int2 int4 int8 masklen merge_action network num_nonnulls
          num_nulls point polygon text uuid_extract_timestamp uuid_extract_version uuidv4 uuidv7

          currval lastval pg_get_serial_sequence

          col_description current_database current_schema current_schemas current_setting
          format_type has_column_privilege has_database_privilege has_schema_privilege
          has_table_privilege inet_client_addr inet_client_port inet_server_addr inet_server_port
          obj_description pg_backend_pid pg_column_size pg_control_system pg_current_wal_lsn
          pg_current_xact_id
          pg_current_xact_id_if_assigned pg_database_size pg_get_constraintdef pg_get_expr
          pg_get_indexdef pg_get_userbyid pg_get_viewdef pg_has_role pg_indexes_size
          pg_is_in_recovery pg_last_wal_replay_lsn pg_last_xact_replay_timestamp
          pg_postmaster_start_time pg_relation_size pg_size_pretty pg_table_is_visible pg_table_size
          pg_total_relation_size pg_typeof to_regclass to_regtype txid_current version

          pg_sleep pg_sleep_for pg_sleep_until
          """);

  private Vocabulary() {}

  /** Splits at white space. */
  public static Set<String> of(String words) {
    return Arrays.stream(words.strip().split("\\s+")).collect(Collectors.toUnmodifiableSet());
  }
}
