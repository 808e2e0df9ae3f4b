//! `countersign user` and `countersign token`.

use clap::Subcommand;

use super::{Failure, Outcome, say};
use crate::party::{Role, Scope};
use crate::service::Service;
use crate::service::caller::Caller;

#[derive(Subcommand)]
pub enum UserCommand {
    /// Add a person
    Add {
        name: String,
        #[arg(long, ignore_case = true)]
        role: Role,
        /// Read the password from the first line of standard input
        #[arg(long, required = true)]
        password_stdin: bool,
    },
    /// Set a person's password, and end their logins
    Password {
        name: String,
        /// Read the password from the first line of standard input
        #[arg(long, required = true)]
        password_stdin: bool,
    },
}

#[derive(Subcommand)]
pub enum TokenCommand {
    /// Print a new token for an agent. It cannot be shown again
    Add {
        name: String,
        /// What the token may do. No token can sign
        #[arg(long, num_args = 1.., value_delimiter = ',', ignore_case = true, default_value = "read,draft,review,run")]
        scopes: Vec<Scope>,
        /// The person who answers for this agent's drafts
        #[arg(long, value_name = "PERSON")]
        owner: Option<String>,
    },
}

fn read_password() -> Outcome<String> {
    let line = std::io::stdin().lines().next().transpose();
    Ok(line
        .map_err(|cause| Failure::BadInput(format!("cannot read the password: {cause}")))?
        .unwrap_or_default())
}

pub async fn user(service: &Service, command: UserCommand) -> Outcome {
    match command {
        UserCommand::Add { name, role, .. } => {
            service
                .add_person(&Caller::operator(), &name, role, &read_password()?)
                .await?;
            say(format_args!("Added {name} as {role}."));
        }
        UserCommand::Password { name, .. } => {
            service
                .reset_password(&Caller::operator(), &name, &read_password()?)
                .await?;
            say(format_args!("Set the password of {name}."));
        }
    }
    Ok(())
}

pub async fn token(service: &Service, command: TokenCommand) -> Outcome {
    let TokenCommand::Add {
        name,
        scopes,
        owner,
    } = command;
    say(service
        .add_token(
            &Caller::operator(),
            &name,
            &scopes.into_iter().collect(),
            owner.as_deref(),
        )
        .await?);
    Ok(())
}
