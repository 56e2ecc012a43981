package e2e

import "fmt"

// The oracles here are plain SQL over all the delivered rows, and share nothing with the planner.

const (
	someDays = "2026-03-01|2026-03-02|2026-03-03|2026-03-04|2026-03-05|2026-03-06|2026-03-07"
	someOps  = "U|U|U|U|U|D"
)

// latest is a view of the row with the highest seq for each key.
func latest(view, table, key string) string {
	return fmt.Sprintf("create view %s as select distinct on (%s) * from %s order by %[2]s, seq desc", view, key, table)
}

// versionsOf is a view of the rows that open a version: those that are no delete, and differ from the row before.
func versionsOf(view, said, key, tracked string) string {
	return fmt.Sprintf(`create view %s as select * from %s r where op <> 'D' and
		(select (b.op <> 'D' and (%[4]s) is not distinct from r.tracked) from (select * from %[2]s) b where b.%[3]s = r.%[3]s and b.since < r.since order by b.since desc limit 1) is not true`,
		view, "(select *, "+tracked+" as tracked from "+said+")", key, "b.tracked")
}

// nearest is SQL for the start of the version that is nearest to a time.
func nearest(versions, match, at string) string {
	return fmt.Sprintf("(select coalesce(max(v.since) filter (v.since <= %s), min(v.since)) from %s v where %s)", at, versions, match)
}

// historyFamily has types 0, 3, 6 and 7, outriggers, reserved members, dates and times.
func historyFamily() family {
	return family{
		name: "history", selections: []string{"dim_region", "dim_store", "dim_*", "fact_sale"},
		feeds: []feed{
			{"regions", "", "region: string, title: string, since: date, op: string", []string{"N|S", "x|y|", someDays, someOps}},
			{"stores", "", "store: string, color: string, channel: string, region: string, since: date, op: string",
				[]string{"A|B", "red|blue|", "web|shop|", "N|N|S|E|", someDays, someOps}},
			{"sales", "", "sale: int, store: string, sold_at: timestamp", []string{"1|2|3|4|5|6|7", "A|B|C|WEB|",
				"2026-03-01 00:00:00|2026-03-02 23:59:59|2026-03-04 12:30:00|2026-03-06 01:00:00|2026-03-09 12:00:00"}},
		},
		model: `
dimensions:
  dim_date: {calendar: {from: 2026-03-01, to: 2026-03-07}}
  dim_time: {time_of_day: hour}
  dim_region:
    {source: regions, key: region, scd: 2, effective_at: since, sequence: seq, deleted_when: op = 'D', columns: {title: }, reserved_members: {Nowhere: -5}}
  dim_store:
    {source: stores, key: store, scd: 7, effective_at: since, sequence: seq, deleted_when: op = 'D', reserved_members: {Online: -2},
     columns: {color: , channel: {scd: 0}, was: {previous: color}, color_now: {current: color}},
     lookups: {region_sk: {dimension: dim_region, version: event_time, copy: title, reserved: {Nowhere: region is null}}}}
  dim_shop:
    {source: stores, key: store, scd: 3, effective_at: since, sequence: seq, columns: {color: , channel: {scd: 0}, was: {previous: color}},
     lookups: {region_sk: {dimension: dim_region, copy: title}}}
facts:
  fact_sale:
    source: sales
    grain: sale
    event_time: sold_at
    sequence: seq
    lookups:
      store_sk: {dimension: dim_store, copy: [region_sk, title, color_now], reserved: {Online: store = 'WEB'}}
      date_sk: {dimension: dim_date}
      time_sk: {dimension: dim_time}`,
		views: []string{
			latest("region_said", "regions", "region, since"), versionsOf("region_versions", "region_said", "region", "title"),
			latest("store_said", "stores", "store, since"), versionsOf("opened", "store_said", "store", "[color, region]"), latest("sold", "sales", "sale"),
			`create view store_versions as select s.store, s.since, s.color,
			  (select channel from store_said where store = s.store and op <> 'D' order by since limit 1) as channel,
			  (select color from opened b where store = s.store and since < s.since and b.color is distinct from s.color order by since desc limit 1) as was,
			  (select color from opened where store = s.store order by since desc limit 1) as color_now,
			  if(s.region is null, 'NOWHERE', coalesce(r.region || day(r.since), 'UNKNOWN')) as link, r.title
			from (select *, ` + nearest("region_versions", "v.region = o.region", "o.since") + ` as chosen from opened o) s
			left join region_versions r on r.region = s.region and r.since = s.chosen`,
		},
		claims: []claim{
			{"store", `select store, day(s.valid_from), color, channel, was, color_now, r.region || if(region_sk > 0, day(r.valid_from)::varchar, ''), s.title
				from dim_store s left join dim_region r using (region_sk) where store_sk > 0`,
				"select store, day(since), color, channel, was, color_now, link, title from store_versions"},
			{"durable", "select min(store), max(store), count(*) from dim_store where store_sk > 0 group by store_dk", "select store, store, count(*) from opened group by store"},
			{"shop", "select store, color, channel, was, day(r.valid_from) * (region_sk > 0)::int, s.title from dim_shop s left join dim_region r using (region_sk) where shop_sk > 0", `
				select store, color, (select channel from store_said where store = s.store order by since limit 1),
				  (select color from store_said b where store = s.store and b.color is distinct from s.color order by since desc limit 1), coalesce(day(r.since), 0), title
				from (select distinct on (store) * from store_said order by store, since desc) s
				left join (select distinct on (region) * from region_versions order by region, since desc) r using (region)`},
			{"sale", `select sale, s.store || if(store_sk > 0, day(s.valid_from)::varchar, ''), f.store_dk = s.store_dk,
				  r.region || if(f.region_sk > 0, day(r.valid_from)::varchar, ''), f.title, f.color_now, date_sk, t.hour
				from fact_sale f left join dim_store s using (store_sk) left join dim_region r on r.region_sk = f.region_sk left join dim_time t using (time_sk)`, `
				select sale, if(f.store = 'WEB', 'ONLINE', coalesce(s.store || day(s.since), 'UNKNOWN')), true, coalesce(link, 'UNKNOWN'), title, color_now,
				  if(day(sold_at) > 7, '-1', strftime(sold_at, '%Y%m%d')), hour(sold_at)
				from (select *, ` + nearest("opened", "v.store = o.store", "o.sold_at") + ` as chosen from sold o) f
				left join store_versions s on s.store = f.store and s.since = f.chosen`},
			{"pending", "select sale, _lookup from fact_sale__pending", `select sale, 'date_sk' from sold where day(sold_at) > 7
				union all select sale, 'store_sk' from sold where store <> 'WEB' and not exists (from opened where opened.store = sold.store)`},
		},
	}
}

// bandsFamily has a mini-dimension, a junk dimension, a type 0 dimension, a periodic snapshot and a factless fact.
func bandsFamily() family {
	return family{
		name: "bands", selections: []string{"dim_profile", "dim_profile_history", "dim_*", "fact_*"},
		feeds: []feed{
			{"people", "", "person: string, spend: int, club: boolean, since: date, op: string", []string{"A|B", "1|5|20|30", "true|false|true|", someDays, someOps}},
			{"balances", "", "person: string, taken: date, balance: int, pay: string", []string{"A|B|C", "2026-03-01|2026-03-04|2026-03-07", "1|2|30", "card|cash|"}},
		},
		model: `
dimensions:
  dim_profile:
    {source: people, scd: 4, describes: person, key: [band, club], effective_at: since, sequence: seq, deleted_when: op = 'D',
     columns: {band: {type: string, sql: "case when spend > 9 then 'high' else 'low' end"}}}
  dim_person: {source: people, key: person, scd: 0, effective_at: since, sequence: seq, columns: {spend: }}
  dim_flags: {source: balances, junk: true, key: [pay, is_large], columns: {is_large: {type: boolean, sql: balance > 9}}}
facts:
  fact_balance:
    {source: balances, kind: periodic_snapshot, grain: [person, taken], event_time: taken, sequence: seq, columns: {balance: {additive: semi}},
     lookups: {profile_sk: {dimension: dim_profile}, flags_sk: {dimension: dim_flags}}}
  fact_seen: {source: balances, kind: factless, grain: [person, taken], lookups: {person_sk: {dimension: dim_person, copy: spend}}}`,
		views: []string{
			latest("said", "(select *, if(spend > 9, 'high', 'low') as band from people)", "person, since"),
			versionsOf("profiles", "said", "person", "[band, club::varchar]"), latest("held", "balances", "person, taken"),
		},
		claims: []claim{
			{"profile", "select band, club from dim_profile where profile_sk > 0", "select distinct if(spend > 9, 'high', 'low'), club from people where club is not null"},
			{"flags", "select pay, is_large from dim_flags where flags_sk > 0", "select distinct pay, balance > 9 from balances where pay is not null"},
			{"balance", `select person, taken, balance, p.band, p.club, g.pay, g.is_large
				from fact_balance left join dim_profile p using (profile_sk) left join dim_flags g using (flags_sk)`, `
				select f.person, taken, balance, if(club is null, 'UNKNOWN', band), club, coalesce(pay, 'UNKNOWN'), if(pay is null, null, balance > 9)
				from (select *, ` + nearest("profiles", "v.person = h.person", "h.taken") + ` as chosen from held h) f
				left join profiles p on p.person = f.person and p.since = f.chosen`},
			{"seen", "select person, taken, spend from fact_seen", "select person, taken, (select spend from said where person = h.person order by since limit 1) from held h"},
		},
	}
}

// joinsFamily has joined sources for a fact and a dimension, and an accumulating snapshot.
func joinsFamily() family {
	return family{
		name: "joins", selections: []string{"kept_orders", "kept_*", "fact_line", "dim_order"},
		feeds: []feed{
			{"items", "key: [order_id, n], sequence: seq", "order_id: int, n: int, amount: int, op: string", []string{"1|2|3|4|5", "1|2", "10|20|30", someOps}},
			{"orders", "key: order_id, sequence: seq", "order_id: int, agent: string", []string{"1|2|3|4", "A|B|C|"}},
			{"agents", "key: agent, sequence: seq", "agent: string, team: string, active: boolean", []string{"A|B", "x|y|z", "true|false"}},
			{"events", "key: [order_id, status], sequence: seq", "order_id: int, status: string, since: date, carrier: string",
				[]string{"1|2|3", "placed|sent|resent", someDays, "rail|road|"}},
		},
		model: `
  sales:
    query: select i.*, o.agent, a.team from items i join orders o on o.order_id = i.order_id left join agents a on a.agent = o.agent
    columns: {order_id: int, n: int, amount: int, op: string, agent: string, team: string}
  handled:
    query: select o.order_id, a.team from orders o left join agents a on a.agent = o.agent and a.active
    columns: {order_id: int, team: string}
dimensions:
  dim_order: {source: handled, key: order_id, columns: {team: }}
facts:
  fact_line: {source: sales, grain: [order_id, n], deleted_when: op = 'D', columns: {amount: , agent: , team: }}
  fact_progress:
    {source: events, grain: order_id, milestone_at: since, milestones: {placed_on: status = 'placed', sent_on: status like '%sent'},
     columns: {carrier: }, lookups: {order_sk: {dimension: dim_order, copy: team}}}`,
		views: []string{
			latest("i", "items", "order_id, n"), latest("o", "orders", "order_id"), latest("a", "agents", "agent"), latest("e", "events", "order_id, status"),
			"create view teams as select order_id, (select team from a where a.agent = o.agent and active) as team from o",
		},
		claims: []claim{
			{"line", "select order_id, n, amount, agent, team from fact_line", "select order_id, n, amount, agent, team from i join o using (order_id) left join a using (agent) where op <> 'D'"},
			{"waiting", "select coalesce(sum(amount), 0)::int from metrics where table_name = 'fact_line' and figure = 'waiting_rows' and run = (select max(run) from runs)",
				"select count(*) from i anti join o using (order_id)"},
			{"order", "select order_id, team from dim_order where order_sk > 0", "from teams"},
			{"progress", "select order_id, placed_on, sent_on, carrier, team from fact_progress", `
				select order_id, min(since) filter (status = 'placed'), min(since) filter (status <> 'placed'),
				  last(carrier order by since, status) filter (carrier is not null), min(team) from e left join teams using (order_id) group by order_id`},
		},
	}
}

// bridgesFamily has weights and a hierarchy.
func bridgesFamily() family {
	return family{
		name: "bridges", selections: []string{"dim_unit", "kept_shares", "bridge_*"},
		feeds: []feed{
			{"units", "", "unit: string, parent: string, since: date, op: string", []string{"A,|A,A|B,A|B,|C,B|C,A|D,C|D,B|E,D|E,Z", someDays, someOps}},
			{"shares", "key: [account, unit], sequence: seq", "account: int, unit: string, share: int, op: string", []string{"1|2|3", "A|B|C|Z", "0|1|3|4|", "U|U|U|D"}},
		},
		model: `
dimensions:
  dim_unit: {source: units, key: unit, scd: 2, effective_at: since, sequence: seq, deleted_when: op = 'D', columns: {parent: }}
facts:
  bridge_unit: {hierarchy: {dimension: dim_unit, parent: parent, max_depth: 5}}
  bridge_share:
    {source: shares, grain: [account, unit], deleted_when: op = 'D', weight: {per: account, by: share}, lookups: {unit_sk: {dimension: dim_unit, version: current}}}`,
		views: []string{
			latest("said", "units", "unit, since"), latest("s", "shares", "account, unit"), "create view known as select distinct unit from said where op <> 'D'",
			"create view live as select unit, nullif(parent, unit) as parent from (select distinct on (unit) * from said order by unit, since desc) where op <> 'D'",
		},
		claims: []claim{
			{"path", `select ancestor_unit, descendant_unit, depth, is_root, is_leaf, a.unit, d.unit, d.is_current
				from bridge_unit left join dim_unit a on a.unit_sk = ancestor_sk left join dim_unit d on d.unit_sk = descendant_sk`, `
				with recursive up as (
				  select unit as above, unit as below, 0 as steps from live
				  union all select parent, below, steps + 1 from up join live on unit = above where parent is not null)
				select *, above in (select unit from live where parent is null), not exists (from live where parent = below),
				  if(above in (from known), above, 'UNKNOWN'), below, true from up`},
			{"share", "select account, b.unit, round(weight, 6), u.unit from bridge_share b left join dim_unit u using (unit_sk)", `
				select account, unit, round(if(total > 0, coalesce(share, 0) / total, 1 / members), 6), if(unit in (from known), unit, 'UNKNOWN')
				from s join (select account, sum(share) as total, count(*) as members from s where op <> 'D' group by 1) using (account) where op <> 'D'`},
		},
	}
}
