//! The toolbox as an MCP server.

use std::borrow::Cow;
use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, JsonRpcError,
    ListResourceTemplatesResult, ListResourcesResult, ListToolsResult, PaginatedRequestParams,
    ReadResourceRequestParams, ReadResourceResponse, RequestId, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::approval::{Approval, approve};
use super::calls::{Arrived, Awaited, Calls, origin};
use super::{resources, view};
use crate::cancel::Cancel;
use crate::store::AppStore;
use crate::tools::{Answer, Format, ToolReply};

const INSTRUCTIONS: &str = "Read before you edit, and copy text and offsets exactly from what you read. A refused call \
    has changed nothing, and its answer says what to send next.";

#[derive(Clone)]
pub(super) struct Server(pub(super) Arc<Calls>);

impl Server {
    fn store(&self) -> Result<&AppStore, ErrorData> {
        let none = || {
            ErrorData::new(rmcp::model::ErrorCode::METHOD_NOT_FOUND, "Resources need `serve --apps`.", None)
        };
        self.0.toolbox.shown_store().ok_or_else(none)
    }

    async fn on_store<T: Send + 'static>(
        &self,
        work: impl FnOnce(&AppStore) -> Result<T, ErrorData> + Send + 'static,
    ) -> Result<T, ErrorData> {
        let store = self.store()?.clone();
        tokio::task::spawn_blocking(move || work(&store)).await.map_err(internal)?
    }

    /// The call, which the transport may have taken in already.
    fn arrived(
        &self,
        request: &mut CallToolRequestParams,
        context: &mut RequestContext<RoleServer>,
    ) -> Arc<Arrived> {
        context.extensions.remove().unwrap_or_else(|| {
            let head = context.extensions.get::<axum::http::request::Parts>().map(|head| &head.extensions);
            let mut origin = origin(Some(&context.meta), head.and_then(|head| head.get()));
            origin.turn = head.and_then(|head| head.get()).map(|BatchId(id)| id.clone());
            let cancel = head.and_then(|head| head.get::<Cancel>()).cloned().unwrap_or_default();
            self.0.begin(&request.name.clone(), take_arguments(request), origin, cancel)
        })
    }

    async fn answer(
        &self,
        arrived: Arc<Arrived>,
        request: CallToolRequestParams,
        replies_in_text: bool,
        context: &RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (text, is_error, meta) = if self.0.needs_approval && arrived.call.writes {
            let resumed = request.request_state.map(|id| (id, request.input_responses.unwrap_or_default()));
            let ToolReply { text, is_error, data } = match approve(&self.0, &arrived, resumed, context).await
            {
                Ok(Approval::Asked(question)) => return Ok(CallToolResponse::InputRequired(question)),
                Ok(Approval::Decided(reply)) => reply,
                Err(refusal) => refusal.into(),
            };
            (if replies_in_text { text } else { data }, is_error, None)
        } else {
            let mut outcome = self.0.run(&arrived).await;
            let for_loader = |mut opened: Value| {
                opened["key"] = self.0.view_key.as_str().into();
                serde_json::from_value(json!({ "guarded-edits/app": opened })).map_err(internal)
            };
            let meta =
                outcome.0.as_mut().ok().and_then(|output| output.shown.take()).map(for_loader).transpose()?;
            let (text, is_error) = outcome.shown(replies_in_text);
            (text, is_error, meta)
        };
        let structured = serde_json::from_str(&text).ok().filter(|_| !replies_in_text);
        let content = vec![ContentBlock::text(text)];
        let mut result =
            if is_error { CallToolResult::error(content) } else { CallToolResult::success(content) };
        (result.structured_content, result.meta) = (structured, meta);
        Ok(result.into())
    }

    async fn answer_view(&self, arrived: Arc<Arrived>) -> Result<CallToolResponse, ErrorData> {
        let calls = self.0.clone();
        let answer = tokio::task::spawn_blocking(move || {
            let crate::input::Value::Text(arguments) = &arrived.arguments else {
                return view::answer(&calls, "");
            };
            view::answer(&calls, arguments)
        });
        let Answer { json, refusal } = answer.await.map_err(internal)?;
        let content = vec![ContentBlock::text(json)];
        Ok(if refusal.is_some() { CallToolResult::error(content) } else { CallToolResult::success(content) }
            .into())
    }
}

/// Marks the calls of one batch, which use the same line numbers.
#[derive(Clone)]
pub(super) struct BatchId(pub(super) String);

/// A call's arguments as they were sent.
pub(super) fn take_arguments(request: &mut CallToolRequestParams) -> String {
    match request.arguments.take().and_then(|mut wrapped| wrapped.remove(WRAPPER)) {
        Some(Value::String(json)) => json,
        _ => String::new(),
    }
}

fn internal(error: impl ToString) -> ErrorData {
    ErrorData::internal_error(error.to_string(), None)
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let mut capabilities = ServerCapabilities::builder().enable_tools().build();
        if self.store().is_ok() {
            let settings = [("mimeTypes".to_owned(), json!([resources::LOADER_TYPE]))].into_iter().collect();
            capabilities.resources = Some(Default::default());
            capabilities.extensions =
                Some([(resources::EXTENSION.to_owned(), settings)].into_iter().collect());
        }
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new("guarded-edits", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let mut tools = self.0.toolbox.definitions(Format::Mcp);
        tools.extend(self.store().ok().map(|_| view::definition()));
        let tools = serde_json::from_value(tools.into());
        tools.map(ListToolsResult::with_all_items).map_err(internal)
    }

    async fn list_resources(
        &self,
        page: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        self.on_store(|store| resources::list(store, page.and_then(|page| page.cursor))).await
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        self.store().map(|_| ListResourceTemplatesResult::with_all_items(vec![resources::template()]))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        self.on_store(move |store| resources::read(store, &request.uri).map(Into::into)).await
    }

    async fn call_tool(
        &self,
        mut request: CallToolRequestParams,
        mut context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if request.name == view::NAME && self.store().is_ok() {
            return self.answer_view(self.arrived(&mut request, &mut context)).await;
        }
        let tool = self.0.toolbox.tool(&request.name).map_err(|unknown| {
            ErrorData::invalid_params(unknown.to_string(), serde_json::to_value(&unknown).ok())
        })?;
        let arrived = self.arrived(&mut request, &mut context);
        let awaited = Awaited(arrived.call.cancel.clone());
        let mut answer = std::pin::pin!(self.answer(arrived, request, tool.replies_in_text, &context));
        match context.ct.run_until_cancelled(&mut answer).await {
            Some(answer) => answer,
            None => {
                drop(awaited);
                answer.await
            }
        }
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

/// An error's reply. Where the request's id is not known, it has none: MCP forbids a null one.
pub(super) fn error_reply(id: Option<RequestId>, error: ErrorData) -> String {
    crate::json::to_json(&JsonRpcError::new(id, error))
}
