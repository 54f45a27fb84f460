//! The toolbox as an MCP server.

use std::borrow::Cow;
use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::calls::{Awaited, Calls};
use crate::store::backend::Cancel;
use crate::tools::{self, Format};

const INSTRUCTIONS: &str = "Read before you edit, and copy text and offsets exactly from what you read. A refused call \
    has changed nothing, and its answer says what to send next.";

#[derive(Clone)]
pub(super) struct Server(pub(super) Arc<Calls>);

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("guarded-edits", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = serde_json::from_value(self.0.toolbox.definitions(Format::Mcp).into());
        tools
            .map(ListToolsResult::with_all_items)
            .map_err(|error| ErrorData::internal_error(error.to_string(), None))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = match request.arguments.and_then(|mut wrapped| wrapped.remove(WRAPPER)) {
            Some(Value::String(json)) => json,
            _ => String::new(),
        };
        let over_http = context.extensions.get::<axum::http::request::Parts>();
        let cancel = over_http.and_then(|head| head.extensions.get::<Cancel>()).cloned().unwrap_or_default();
        let (session, speaks_text) =
            (over_http.and_then(|head| head.extensions.get()), tools::speaks_text(&request.name));
        let mut call = std::pin::pin!(self.0.run(
            request.name.into_owned(),
            arguments,
            session,
            Awaited(cancel.clone())
        ));
        let outcome = match context.ct.run_until_cancelled(&mut call).await {
            Some(answer) => answer,
            None => {
                cancel.cancel();
                call.await
            }
        };
        let is_error = outcome.0.is_err();
        let text = if speaks_text { outcome.reply().text } else { outcome.answer().json };
        let structured = serde_json::from_str(&text).ok().filter(|_| !speaks_text);
        let content = vec![ContentBlock::text(text)];
        let mut result =
            if is_error { CallToolResult::error(content) } else { CallToolResult::success(content) };
        result.structured_content = structured;
        Ok(result.into())
    }
}

/// The key under which a call's arguments pass through the SDK, as text.
const WRAPPER: &str = "json";

/// The same message with a tool call's arguments wrapped as text. Parsed by the SDK, they would
/// lose repeated keys and big numbers, and a lone surrogate would fail the whole message.
pub(super) fn wrap_arguments(message: &str) -> Cow<'_, str> {
    #[derive(Deserialize)]
    struct Call<'a> {
        method: Cow<'a, str>,
        #[serde(borrow)]
        params: Params<'a>,
    }
    #[derive(Deserialize)]
    struct Params<'a> {
        #[serde(borrow)]
        arguments: &'a RawValue,
    }
    match serde_json::from_str::<Call<'_>>(message) {
        Ok(Call { method, params }) if method == "tools/call" => {
            let arguments = params.arguments.get();
            let start = arguments.as_ptr().addr() - message.as_ptr().addr();
            format!(
                "{}{}{}",
                &message[..start],
                json!({ WRAPPER: arguments }),
                &message[start + arguments.len()..]
            )
            .into()
        }
        _ => message.into(),
    }
}
