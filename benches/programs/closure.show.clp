(defrule show (path (from ?a) (to ?b)) => (println ?a " " ?b))
