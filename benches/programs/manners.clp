; Miss Manners, rule for rule as in manners.rules.

(deftemplate phase (slot name))
(deftemplate counter (slot next))
(deftemplate row (slot seats))
(deftemplate guest (slot name) (slot sex) (slot hobby))
(deftemplate seating (slot id) (slot parent) (slot seat) (slot guest) (slot finished))
(deftemplate path (slot seating) (slot guest) (slot seat))
(deftemplate tried (slot seating) (slot guest) (slot hobby))

(deffacts control
  (phase (name start))
  (counter (next 1)))

(defrule start
  ?phase <- (phase (name start))
  (guest (name ?guest))
  ?counter <- (counter (next ?id))
  =>
  (assert (seating (id ?id) (parent 0) (seat 1) (guest ?guest) (finished true)))
  (assert (path (seating ?id) (guest ?guest) (seat 1)))
  (modify ?counter (next (+ ?id 1)))
  (modify ?phase (name assign)))

(defrule assign
  ?phase <- (phase (name assign))
  (seating (id ?parent) (seat ?seat) (guest ?last) (finished true))
  (guest (name ?last) (sex ?sex) (hobby ?hobby))
  (guest (name ?guest) (sex ~?sex) (hobby ?hobby))
  ?counter <- (counter (next ?id))
  (not (path (seating ?parent) (guest ?guest)))
  (not (tried (seating ?parent) (guest ?guest) (hobby ?hobby)))
  =>
  (assert (seating (id ?id) (parent ?parent) (seat (+ ?seat 1)) (guest ?guest) (finished false)))
  (assert (path (seating ?id) (guest ?guest) (seat (+ ?seat 1))))
  (assert (tried (seating ?parent) (guest ?guest) (hobby ?hobby)))
  (modify ?counter (next (+ ?id 1)))
  (modify ?phase (name copy)))

(defrule copy
  (phase (name copy))
  (seating (id ?id) (parent ?parent) (finished false))
  (path (seating ?parent) (guest ?guest) (seat ?seat))
  (not (path (seating ?id) (guest ?guest)))
  =>
  (assert (path (seating ?id) (guest ?guest) (seat ?seat))))

(defrule finish
  (declare (salience -1))
  ?phase <- (phase (name copy))
  ?seating <- (seating (finished false))
  =>
  (modify ?seating (finished true))
  (modify ?phase (name check)))

(defrule all-seated
  ?phase <- (phase (name check))
  (row (seats ?seats))
  (seating (seat ?seats))
  =>
  (modify ?phase (name announce)))

(defrule go-on
  (declare (salience -1))
  ?phase <- (phase (name check))
  =>
  (modify ?phase (name assign)))

(defrule announce
  (phase (name announce))
  (row (seats ?seats))
  (seating (id ?id) (seat ?seats))
  ?path <- (path (seating ?id) (guest ?guest) (seat ?seat))
  =>
  (retract ?path)
  (println ?seat " " ?guest))

(defrule done
  (declare (salience -1))
  (phase (name announce))
  =>
  (halt))
