//! Answers the client's requests: lists the tools, and sees each call through its progress,
//! approvals and cancellation.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use gofence_policy_core::Policy;
use gofence_policy_file::{Narrowing, Request, describe};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, ElicitRequest, Implementation, InputRequest,
    InputRequiredResult, ListToolsResult, PaginatedRequestParams, ProgressNotificationParam,
    ProtocolVersion, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio::sync::Mutex;

use super::approval::Question;
use super::call::{Call, Event};
use super::{result, tools};
use crate::outcome::Outcome;
use crate::policy_flags;

type Context = RequestContext<RoleServer>;

const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);
/// How long a question stays open. The launcher takes silence for no a little later.
const PATIENCE: Duration = Duration::from_secs(290);
const QUESTION_KEY: &str = "approval";

#[derive(Clone)]
pub struct Server(Arc<State>);

struct State {
    /// The policy is loaded again for each call, so that a user who is asked to change it need not restart.
    request: Request,
    /// Found at the start: once the binary is upgraded in place, Linux no longer gives this path.
    gofence: PathBuf,
    /// What the tools' descriptions say is allowed.
    description: Mutex<String>,
    /// Calls that wait for the client to come back with an answer, by their `requestState`.
    paused: Mutex<HashMap<String, (Call, Question)>>,
}

impl Server {
    pub fn new(request: Request, policy: &Policy) -> Self {
        let gofence = std::env::current_exe().unwrap_or_else(|_| "gofence".into());
        Self(Arc::new(State {
            request,
            gofence,
            description: describe(policy).into(),
            paused: Mutex::default(),
        }))
    }

    fn load(&self, narrowing: Narrowing) -> anyhow::Result<Policy> {
        Ok(policy_flags::load(&Request {
            narrowing,
            ..self.0.request.clone()
        })?
        .policy)
    }

    /// Returns whether the description changed. A broken policy keeps the old one; calls report it.
    async fn refresh_description(&self) -> bool {
        let Ok(fresh) = self
            .load(Narrowing::default())
            .map(|policy| describe(&policy))
        else {
            return false;
        };
        std::mem::replace(&mut *self.0.description.lock().await, fresh.clone()) != fresh
    }

    async fn start(
        &self,
        request: CallToolRequestParams,
        context: &Context,
    ) -> anyhow::Result<Call> {
        if self.refresh_description().await && !is_stateless(context) {
            _ = context.peer.notify_tool_list_changed().await;
        }
        let (work, narrowing) = tools::read(&request.name, request.arguments.unwrap_or_default())?;
        Call::start(
            &self.0.gofence,
            work,
            self.load(narrowing)?,
            can_elicit(context),
        )
        .await
    }

    async fn follow(&self, mut call: Call, context: &Context) -> CallToolResponse {
        let mut ticks = tokio::time::interval(PROGRESS_INTERVAL);
        ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                _ = ticks.tick() => report_progress(&call, context).await,
                event = call.next() => match event {
                    Event::Ended(outcome) => return result::of(&outcome).into(),
                    Event::Asked(question) if is_stateless(context) => return self.pause(call, question).await,
                    Event::Asked(question) => _ = tokio::spawn(elicit(question, context.clone())),
                },
            }
        }
    }

    /// Returns the question as the result; the client then repeats its request with the answer.
    async fn pause(&self, call: Call, question: Question) -> CallToolResponse {
        let state = format!("{:016x}", RandomState::new().hash_one(call.started));
        let request = InputRequest::Elicitation(ElicitRequest::new(question.elicitation()));
        self.0
            .paused
            .lock()
            .await
            .insert(state.clone(), (call, question));
        let (server, abandoned) = (self.clone(), state.clone());
        tokio::spawn(async move {
            tokio::time::sleep(PATIENCE).await;
            server.0.paused.lock().await.remove(&abandoned);
        });
        InputRequiredResult::new(
            Some([(QUESTION_KEY.to_owned(), request)].into()),
            Some(state),
        )
        .into()
    }

    async fn resume(
        &self,
        state: &str,
        request: &CallToolRequestParams,
    ) -> Result<Call, ErrorData> {
        let (call, question) = self.0.paused.lock().await.remove(state).ok_or_else(|| {
            ErrorData::invalid_params(
                "requestState is unknown or has expired; its call was stopped",
                None,
            )
        })?;
        let answer = request
            .input_responses
            .as_ref()
            .and_then(|answers| answers.get(QUESTION_KEY));
        if let Some(answer) = answer.and_then(|answer| serde_json::from_value(answer.clone()).ok())
        {
            question.answer(answer);
        }
        Ok(call)
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(
            ServerCapabilities::builder()
                .enable_tools()
                .enable_tool_list_changed()
                .build(),
        )
        .with_server_info(Implementation::new("gofence", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        self.refresh_description().await;
        Ok(ListToolsResult::with_all_items(tools::list(
            &self.0.description.lock().await,
        )))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        if !tools::NAMES.contains(&&*request.name) {
            let message = format!(
                "unknown tool {:?}; the tools are {}",
                request.name,
                tools::NAMES.join(", ")
            );
            return Err(ErrorData::invalid_params(message, None));
        }
        let answered = async {
            let call = match &request.request_state {
                Some(state) => Ok(self.resume(state, &request).await?),
                None => self.start(request, &context).await,
            };
            Ok(match call {
                Ok(call) => self.follow(call, &context).await,
                Err(error) => result::of(&Outcome::from_error(&error)).into(),
            })
        };
        let cancelled = || Err(ErrorData::internal_error("the call was cancelled", None));
        context
            .ct
            .run_until_cancelled(answered)
            .await
            .unwrap_or_else(cancelled)
    }
}

/// From this version of the protocol on, a server sends no requests of its own.
fn is_stateless(context: &Context) -> bool {
    context
        .protocol_version()
        .is_some_and(|version| version >= ProtocolVersion::V_2026_07_28)
}

/// A capability that names no mode means forms.
fn can_elicit(context: &Context) -> bool {
    let elicitation = context
        .client_capabilities()
        .and_then(|capabilities| capabilities.elicitation);
    elicitation.is_some_and(|modes| modes.form.is_some() || modes.url.is_none())
}

async fn elicit(question: Question, context: Context) {
    if let Ok(answer) = context
        .peer
        .create_elicitation_with_timeout(question.elicitation(), Some(PATIENCE))
        .await
    {
        question.answer(answer);
    }
}

async fn report_progress(call: &Call, context: &Context) {
    if let Some(token) = context.meta.get_progress_token() {
        let seconds = call.started.elapsed().as_secs_f64();
        let message = format!("{} ({seconds:.0} s)", call.activity);
        _ = context
            .peer
            .notify_progress(ProgressNotificationParam::new(token, seconds).with_message(message))
            .await;
    }
}
