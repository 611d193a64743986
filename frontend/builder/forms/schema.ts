import { type Fields, fieldsOf, listOf, textOf } from "../json";

/** A field's schema with its reference followed, and without the "or null" that Pydantic gives an optional field. */
export function resolved(root: Fields, field: unknown): Fields {
  const { anyOf, ...own } = fieldsOf(field);
  const options = listOf(anyOf)
    .map(fieldsOf)
    .filter(({ type }) => type !== "null");
  const merged = options.length === 1 ? { ...options[0], ...own } : own;
  return { ...fieldsOf(fieldsOf(root.$defs)[textOf(merged.$ref).replace("#/$defs/", "")]), ...merged };
}

/** The values of the fields that the schema marks with this widget, at any depth. */
export function valuesFor(widget: string, root: Fields, value: unknown, field: unknown = root): unknown[] {
  const schema = resolved(root, field);
  if (value === undefined || schema["x-widget"] === widget) return value === undefined ? [] : [value];
  if (Array.isArray(value))
    return schema.items ? value.flatMap((item) => valuesFor(widget, root, item, schema.items)) : [];
  return Object.entries(fieldsOf(schema.properties)).flatMap(([name, each]) =>
    valuesFor(widget, root, fieldsOf(value)[name], each),
  );
}
