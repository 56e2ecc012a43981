\connect hotel
CREATE TABLE public.room (
    id bigserial,
    floor_plan character varying(200) DEFAULT 'C:\'::character varying NOT NULL,
    cleaned timestamp(6) with time zone,
    extras text[],
    area numeric
);
ALTER TABLE ONLY public.room ADD CONSTRAINT room_pkey PRIMARY KEY (id);
COMMENT ON COLUMN public.room.area IS 'In m²; the guest''s half';
CREATE TABLE public.repair (room_id bigint REFERENCES public.room ON DELETE CASCADE, "order" int, scrap int);
ALTER TABLE public.repair DROP COLUMN scrap, ALTER COLUMN "order" TYPE bigint USING "order"::bigint, ALTER "order" SET NOT NULL;
CREATE TABLE public.gone (x int);
DROP TABLE public.gone;
CREATE FUNCTION public.f() RETURNS void AS $body$
CREATE TABLE not_a_table (x int);
$body$ LANGUAGE sql;
