create table tenant (id text primary key);
create sequence note_seq increment 50;
create table note (
  id bigint primary key,
  tenant text not null references tenant on delete cascade,
  body text not null
);
create index on note (tenant, id);

-- Hibernate filters its own queries by @TenantId. The policy also covers plain SQL, and "force"
-- applies it to the table's owner.
alter table note enable row level security, force row level security;
create policy own_rows on note using (tenant = nullif(current_setting('app.tenant', true), ''));

insert into tenant values ('acme'), ('zenith');
