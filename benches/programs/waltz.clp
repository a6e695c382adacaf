; Waltz's labelling of a line drawing, rule for rule as in waltz.rules.

(deftemplate stage (slot name))
(deftemplate order (slot after) (slot comes))
(deftemplate line (slot from) (slot to))
(deftemplate edge (slot from) (slot to) (slot joined) (slot label))
(deftemplate junction (slot shape) (slot base) (slot middle))

(deffunction across (?base ?p) (- (div ?p 100) (div ?base 100)))

(deffunction up (?base ?p) (- (mod ?p 100) (mod ?base 100)))

(deffunction turn (?base ?a ?b)
  (- (* (across ?base ?a) (up ?base ?b)) (* (up ?base ?a) (across ?base ?b))))

(deffunction is-straight (?base ?a ?b) (= (turn ?base ?a ?b) 0))

(deffunction is-between (?base ?a ?b ?c)
  (and (> (* (turn ?base ?a ?b) (turn ?base ?a ?c)) 0) (> (* (turn ?base ?a ?b) (turn ?base ?c ?b)) 0)))

(deffunction is-around (?base ?a ?b ?c)
  (and (> (* (turn ?base ?a ?b) (turn ?base ?b ?c)) 0) (> (* (turn ?base ?a ?b) (turn ?base ?c ?a)) 0)))

(deffacts control
  (stage (name duplicate))
  (order (after duplicate) (comes classify))
  (order (after classify) (comes boundary))
  (order (after boundary) (comes propagate)))

(defrule duplicate
  (stage (name duplicate))
  ?line <- (line (from ?a) (to ?b))
  =>
  (retract ?line)
  (assert (edge (from ?a) (to ?b) (joined false) (label none)))
  (assert (edge (from ?b) (to ?a) (joined false) (label none))))

(defrule find-corner
  (stage (name classify))
  ?first <- (edge (from ?base) (to ?a) (joined false))
  ?second <- (edge (from ?base) (to ?b&:(> ?b ?a)) (joined false))
  (not (edge (from ?base) (to ~?a&~?b)))
  =>
  (assert (junction (shape corner) (base ?base)))
  (modify ?first (joined true))
  (modify ?second (joined true)))

(defrule find-tee
  (stage (name classify))
  ?first <- (edge (from ?base) (to ?a) (joined false))
  ?second <- (edge (from ?base) (to ?b&:(> ?b ?a)) (joined false))
  ?third <- (edge (from ?base) (to ?c&~?a&~?b) (joined false))
  (test (is-straight ?base ?a ?b))
  =>
  (assert (junction (shape tee) (base ?base) (middle ?c)))
  (modify ?first (joined true))
  (modify ?second (joined true))
  (modify ?third (joined true)))

(defrule find-arrow
  (stage (name classify))
  ?first <- (edge (from ?base) (to ?a) (joined false))
  ?second <- (edge (from ?base) (to ?b&:(> ?b ?a)) (joined false))
  ?third <- (edge (from ?base) (to ?c&~?a&~?b) (joined false))
  (test (is-between ?base ?a ?b ?c))
  =>
  (assert (junction (shape arrow) (base ?base) (middle ?c)))
  (modify ?first (joined true))
  (modify ?second (joined true))
  (modify ?third (joined true)))

(defrule find-fork
  (stage (name classify))
  ?first <- (edge (from ?base) (to ?a) (joined false))
  ?second <- (edge (from ?base) (to ?b&:(> ?b ?a)) (joined false))
  ?third <- (edge (from ?base) (to ?c&:(> ?c ?b)) (joined false))
  (test (is-around ?base ?a ?b ?c))
  =>
  (assert (junction (shape fork) (base ?base)))
  (modify ?first (joined true))
  (modify ?second (joined true))
  (modify ?third (joined true)))

(defrule greatest-corner
  (stage (name boundary))
  (junction (shape corner) (base ?base))
  (not (junction (base ?other&:(> ?other ?base))))
  ?edge <- (edge (from ?base) (label none))
  =>
  (modify ?edge (label boundary)))

(defrule greatest-arrow
  (stage (name boundary))
  (junction (shape arrow) (base ?base) (middle ?shaft))
  (not (junction (base ?other&:(> ?other ?base))))
  ?edge <- (edge (from ?base) (to ~?shaft) (label none))
  =>
  (modify ?edge (label boundary)))

(defrule least-corner
  (stage (name boundary))
  (junction (shape corner) (base ?base))
  (not (junction (base ?other&:(< ?other ?base))))
  ?edge <- (edge (from ?base) (label none))
  =>
  (modify ?edge (label boundary)))

(defrule least-arrow
  (stage (name boundary))
  (junction (shape arrow) (base ?base) (middle ?shaft))
  (not (junction (base ?other&:(< ?other ?base))))
  ?edge <- (edge (from ?base) (to ~?shaft) (label none))
  =>
  (modify ?edge (label boundary)))

(defrule same-line
  (stage (name propagate))
  (edge (from ?a) (to ?b) (label ?label&~none))
  ?edge <- (edge (from ?b) (to ?a) (label none))
  =>
  (modify ?edge (label ?label)))

(defrule corner
  (stage (name propagate))
  (junction (shape corner) (base ?base))
  (edge (from ?base) (label convex|concave))
  ?edge <- (edge (from ?base) (label none))
  =>
  (modify ?edge (label boundary)))

(defrule tee
  (stage (name propagate))
  (junction (shape tee) (base ?base) (middle ?stem))
  ?edge <- (edge (from ?base) (to ~?stem) (label none))
  =>
  (modify ?edge (label boundary)))

(defrule convex-fork
  (stage (name propagate))
  (junction (shape fork) (base ?base))
  (edge (from ?base) (label convex))
  ?edge <- (edge (from ?base) (label none))
  =>
  (modify ?edge (label convex)))

(defrule occluding-fork
  (stage (name propagate))
  (junction (shape fork) (base ?base))
  (edge (from ?base) (label boundary))
  (edge (from ?base) (label concave))
  ?edge <- (edge (from ?base) (label none))
  =>
  (modify ?edge (label boundary)))

(defrule concave-fork
  (stage (name propagate))
  (junction (shape fork) (base ?base))
  (edge (from ?base) (to ?a) (label ?label&boundary|concave))
  (edge (from ?base) (to ?other&:(> ?other ?a)) (label ?label))
  ?edge <- (edge (from ?base) (label none))
  =>
  (modify ?edge (label concave)))

(defrule other-barb
  (stage (name propagate))
  (junction (shape arrow) (base ?base) (middle ?shaft))
  (edge (from ?base) (to ~?shaft) (label ?label&~none))
  ?edge <- (edge (from ?base) (to ~?shaft) (label none))
  =>
  (modify ?edge (label ?label)))

(defrule convex-shaft
  (stage (name propagate))
  (junction (shape arrow) (base ?base) (middle ?shaft))
  (edge (from ?base) (to ~?shaft) (label boundary|concave))
  ?edge <- (edge (from ?base) (to ?shaft) (label none))
  =>
  (modify ?edge (label convex)))

(defrule concave-shaft
  (stage (name propagate))
  (junction (shape arrow) (base ?base) (middle ?shaft))
  (edge (from ?base) (to ~?shaft) (label convex))
  ?edge <- (edge (from ?base) (to ?shaft) (label none))
  =>
  (modify ?edge (label concave)))

(defrule convex-barb
  (stage (name propagate))
  (junction (shape arrow) (base ?base) (middle ?shaft))
  (edge (from ?base) (to ?shaft) (label concave))
  ?edge <- (edge (from ?base) (to ~?shaft) (label none))
  =>
  (modify ?edge (label convex)))

(defrule next-stage
  (declare (salience -1))
  ?stage <- (stage (name ?now))
  (order (after ?now) (comes ?next))
  =>
  (modify ?stage (name ?next)))
