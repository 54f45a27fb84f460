//! Schemas, generated from the request and result types and cut down to what each provider takes.

pub(crate) mod definition;

use schemars::generate::SchemaSettings;
use schemars::{Schema, SchemaGenerator};
use serde::Deserialize;
use serde_json::{Map, Value, json};

/// The shape in which a provider takes tool definitions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Format {
    /// The Model Context Protocol, with output schemas and annotations.
    #[default]
    Mcp,
    /// Anthropic's Messages API.
    Anthropic,
    /// OpenAI's Responses API, strict.
    Openai,
    /// OpenAI's Chat Completions API, strict.
    OpenaiChat,
    /// Gemini's function declarations.
    Gemini,
}

/// Gives one type's schema.
pub(crate) type Describe = fn(&mut SchemaGenerator) -> Schema;

pub(super) fn of_request(describe: Describe) -> Value {
    generate(describe, SchemaSettings::draft2020_12())
}

pub(super) fn of_result(describe: Describe) -> Value {
    generate(describe, SchemaSettings::draft2020_12().for_serialize())
}

fn generate(describe: Describe, settings: SchemaSettings) -> Value {
    let mut schema =
        describe(&mut settings.with(|settings| settings.inline_subschemas = true).into_generator());
    schema.remove("description");
    schema.to_value()
}

/// Rebuilds a generated schema from the few keywords that every provider takes.
pub(super) fn input(generated: Value, also_required: &[&str], format: Format) -> Value {
    let is_strict = matches!(format, Format::Openai | Format::OpenaiChat);
    // An optional field is generated as its type and then null.
    let kind = generated["type"].get(0).unwrap_or(&generated["type"]);
    let mut schema = json!({ "type": kind });
    let description = generated["description"].as_str().unwrap_or_default().replace('`', "");
    if !description.is_empty() {
        schema["description"] = description.as_str().into();
    }
    if let Some(config) = generated["enum"].as_array() {
        schema["enum"] = config.iter().filter(|choice| !choice.is_null()).cloned().collect();
    }
    if let Some(items) = generated.get("items") {
        schema["items"] = input(items.clone(), &[], format);
    }
    let Some(fields) = generated["properties"].as_object() else {
        if kind == "object" && (is_strict || format == Format::Gemini) {
            return json!({ "type": "string", "description": format!("{}, as JSON text.", description.trim_end_matches('.')) });
        }
        return schema;
    };
    let is_required = |name: &str| {
        also_required.contains(&name)
            || generated["required"].as_array().is_some_and(|names| names.contains(&name.into()))
    };
    let property = |(name, field): (&String, &Value)| {
        let mut field = input(field.clone(), &[], format);
        if is_strict && !is_required(name) {
            field["type"] = json!([field["type"], "null"]);
            field
                .get_mut("enum")
                .and_then(Value::as_array_mut)
                .into_iter()
                .for_each(|config| config.push(Value::Null));
        }
        (name.clone(), field)
    };
    schema["properties"] = fields.iter().map(property).collect::<Map<_, _>>().into();
    schema["required"] = fields.keys().filter(|name| is_strict || is_required(name)).cloned().collect();
    if format != Format::Gemini {
        schema["additionalProperties"] = false.into();
    }
    schema
}

/// A result's schema without the prose and the number formats, which validators do not know.
pub(super) fn output(generated: &Value) -> Value {
    let keep = |(keyword, value): (&String, &Value)| {
        let value = match keyword.as_str() {
            "type" | "required" | "enum" | "const" => value.clone(),
            "items" => output(value),
            "anyOf" | "oneOf" => value.as_array()?.iter().map(output).collect(),
            "properties" => value
                .as_object()?
                .iter()
                .map(|(name, field)| (name.clone(), output(field)))
                .collect::<Map<_, _>>()
                .into(),
            _ => return None,
        };
        Some((keyword.clone(), value))
    };
    generated.as_object().into_iter().flatten().filter_map(keep).collect::<Map<_, _>>().into()
}
