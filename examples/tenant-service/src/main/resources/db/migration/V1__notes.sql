create table note (
  id bigint generated always as identity primary key,
  tenant text not null default nullif(current_setting('app.tenant', true), ''),
  body text not null
);

-- Row tenants share this table, and the policy keeps them apart. "Force" applies it to the owner.
create index on note (tenant, id);
alter table note enable row level security, force row level security;
create policy own_rows on note using (tenant = nullif(current_setting('app.tenant', true), ''));
