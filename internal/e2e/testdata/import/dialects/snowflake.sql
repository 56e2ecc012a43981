use schema hotel.public;
create or replace transient table DIM_DATE cluster by (DAY) (
  DAY date primary key,
  WEEKDAY varchar(9) with tag (hotel.tags.grade = 'open') comment 'Monday\'s first'
) comment = 'The calendar';
create table FCT_OCCUPANCY (NIGHT date not null foreign key references DIM_DATE (DAY), BEDS number(38,0), RATE number(9,2), RAW variant, unique (NIGHT));
grant select on all tables in schema hotel.public to role MANAGERS;
