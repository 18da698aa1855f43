-- Fills, indexes, joins and sorts two tables. The data is the same in every run.
create table customer(id integer primary key, name text, region integer);
create table purchase(id integer primary key, customer integer, item text, cents integer);

with recursive n(i) as (select 1 union all select i + 1 from n where i < 20000)
insert into customer select i, 'customer ' || (i * 7919 % 20011), i % 50 from n;
with recursive n(i) as (select 1 union all select i + 1 from n where i < 400000)
insert into purchase select i, i * 104729 % 20000 + 1, 'item ' || (i * 31 % 997), i * 37 % 10000 from n;
create index by_customer on purchase(customer, item);

select region, count(*), sum(cents) from purchase join customer on customer.id = customer
group by region order by 3 desc limit 3;
select upper(item), count(distinct name) from purchase join customer on customer.id = customer
where item like '%1%' group by 1 order by 2 desc, 1 limit 3;
update purchase set item = replace(item, 'item', 'article') where cents % 3 = 0;
select count(*), max(length(item)) from purchase;
