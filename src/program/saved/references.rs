//! Checking the numbers by which a restored rule or function refers to other things.

use super::{Restored, ensure};
use crate::program::{ActionKind, ConditionKind, Expr, Function, FunctionBody, Rule, Term, Variable, Vocabulary};

impl Vocabulary {
    /// Refuses a restored function that mentions a variable, a parameter or a function that is not there.
    pub fn check_references(&self) -> Restored<()> {
        let is_sound = |function: &Function| match &function.body {
            FunctionBody::Expression(body) => is_whole(body, function.parameters.len(), self),
            FunctionBody::Input(_) => true,
        };
        ensure(self.functions.values().all(is_sound), "a function uses something that is not there")
    }
}

impl Rule {
    /// Refuses a restored rule that mentions a variable, a parameter or a function that is not there.
    pub fn check_references(&self, vocabulary: &Vocabulary) -> Restored<()> {
        let mut variables: Vec<Variable> = self.level.and_then(Term::variable).into_iter().collect();
        let mut expressions: Vec<&Expr> = self.priority.iter().collect();
        self.conditions.iter().for_each(|condition| condition.each_variable(&mut |variable| variables.push(variable)));
        self.walk_conditions(&mut |condition| expressions.extend(condition.parts().1));
        for action in &self.actions {
            action.each_variable(&mut |variable| variables.push(variable));
            variables.extend(action.binds());
            expressions.extend(action.parts().1);
            if let ActionKind::Learn { template, .. } = &action.kind {
                template.check_references(vocabulary)?;
            }
        }
        let is_whole = variables.iter().all(|variable| variable.index() < self.variables.len())
            && expressions.iter().all(|expr| is_whole(expr, self.variables.len(), vocabulary));
        ensure(self.block_ends().is_some(), &format!("the blocks of rule `{}` do not pair up", self.name))?;
        ensure(is_whole, &format!("rule `{}` uses a variable, parameter or function that is not there", self.name))
    }

    /// Refuses a restored rule with an aggregate that the matcher could get no values for. A chunk never reaches it.
    pub fn check_aggregates(&self) -> Restored<()> {
        let (mut bound, mut is_sound) = (vec![false; self.variables.len()], true);
        self.walk_conditions(&mut |condition| condition.binds().for_each(|variable| bound[variable.index()] = true));
        for condition in self.conditions.iter().filter(|_| self.chunk.is_none()) {
            condition.walk(&mut |part| {
                if let ConditionKind::Aggregate { operand: Some(operand), conditions, .. } = &part.kind {
                    is_sound &= !conditions.is_empty();
                    operand.each_variable(&mut |variable| is_sound &= bound[variable.index()]);
                }
            });
        }
        ensure(is_sound, &format!("an aggregate of rule `{}` has nothing to go through", self.name))
    }
}

fn is_whole(expr: &Expr, variables: usize, vocabulary: &Vocabulary) -> bool {
    !expr.any(&|part| match part {
        Expr::Term(term) => term.variable().is_some_and(|variable| variable.index() >= variables),
        Expr::Parameter(number) => *number as usize >= vocabulary.parameters.len(),
        Expr::Native(native, arguments) => !native.arity.contains(&arguments.len()),
        Expr::Call(number, arguments) => vocabulary
            .functions
            .get_index(*number as usize)
            .is_none_or(|(_, function)| function.parameters.len() != arguments.len()),
        _ => false,
    })
}
