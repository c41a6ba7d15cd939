//! Questions for a client that takes no requests. Each is returned as the call's result, and the call
//! waits until the client repeats its request with the answer.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use rmcp::ErrorData;
use rmcp::model::{
    CallToolRequestParams, DEFAULT_MRTR_MAX_ROUNDS, ElicitRequest, InputRequest,
    InputRequiredResult,
};
use tokio::sync::Mutex;

use super::call::Call;
use super::question::{PATIENCE, Question};

const QUESTION_KEY: &str = "approval";
/// A client gives up after its last round, so that one is kept for the result.
const MOST_QUESTIONS: usize = DEFAULT_MRTR_MAX_ROUNDS - 1;
const TOO_MANY: &str = "This call needed more approvals than the client can ask for in one call. The rest were \
    refused without asking the user, who has not declined them. Do what is left in smaller calls.";

/// How many questions a call has had.
#[derive(Default)]
pub struct Rounds(usize);

impl Rounds {
    /// Declines the question if no round is left for it.
    pub fn admit(&mut self, mut question: Question) -> Option<Question> {
        self.0 += 1;
        question.is_last = self.0 == MOST_QUESTIONS;
        (self.0 <= MOST_QUESTIONS).then_some(question)
    }

    pub fn note(&self) -> Option<&'static str> {
        (self.0 > MOST_QUESTIONS).then_some(TOO_MANY)
    }
}

/// The calls that wait, by their `requestState`.
#[derive(Clone, Default)]
pub struct Paused(Arc<Mutex<HashMap<String, Waiting>>>);

struct Waiting {
    request: CallToolRequestParams,
    call: Call,
    rounds: Rounds,
    question: Question,
}

impl Paused {
    pub async fn pause(
        &self,
        request: &CallToolRequestParams,
        call: Call,
        rounds: Rounds,
        question: Question,
    ) -> InputRequiredResult {
        let state = format!("{:016x}", RandomState::new().hash_one(call.started));
        let form = InputRequest::Elicitation(ElicitRequest::new(question.elicitation()));
        let waiting = Waiting {
            request: request.clone(),
            call,
            rounds,
            question,
        };
        self.0.lock().await.insert(state.clone(), waiting);
        let (paused, abandoned) = (self.clone(), state.clone());
        tokio::spawn(async move {
            tokio::time::sleep(PATIENCE).await;
            paused.0.lock().await.remove(&abandoned);
        });
        let forms = [(QUESTION_KEY.to_owned(), form)];
        InputRequiredResult::new(Some(forms.into()), Some(state))
    }

    /// Gives the question back too, if `request` does not answer it.
    pub async fn resume(
        &self,
        state: &str,
        request: &CallToolRequestParams,
    ) -> Result<(Call, Rounds, Option<Question>), ErrorData> {
        let invalid = |message| ErrorData::invalid_params(message, None);
        let waiting = self.0.lock().await.remove(state);
        let Waiting {
            request: first,
            call,
            rounds,
            question,
        } = waiting.ok_or_else(|| {
            invalid("requestState is unknown or has expired; its call was stopped")
        })?;
        if (&first.name, &first.arguments) != (&request.name, &request.arguments) {
            return Err(invalid(
                "requestState is of a call with other arguments, which was stopped",
            ));
        }
        let answers = request.input_responses.as_ref();
        let answer = answers.and_then(|answers| answers.get(QUESTION_KEY));
        let Some(answer) = answer.and_then(|it| serde_json::from_value(it.clone()).ok()) else {
            return Ok((call, rounds, Some(question)));
        };
        question.answer(answer);
        Ok((call, rounds, None))
    }
}
